QUICK = {"window_s": 10, "groups": 2, "personal_folds": 2, "max_training_windows": 60}
TARGET = "valence-2"
