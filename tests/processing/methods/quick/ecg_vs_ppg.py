QUICK = {"classifiers": "logistic,lda,knn", "shap_windows": 0}
TARGET = "valence-2"
