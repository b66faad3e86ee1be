"""The scikit-learn model behind each name."""

from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm

from processing.methods.features import ModelName

_NEIGHBOURS = 15


def make_model(name: ModelName, continuous: bool, windows: int, seed: int) -> Any:
    trees = {"max_features": "sqrt", "min_samples_leaf": 5, "random_state": seed}
    # Boosting's own early stopping would hold out windows whose neighbours it trains on.
    boosting = {"early_stopping": False, "max_leaf_nodes": 15, "random_state": seed}
    nearest = {"n_neighbors": min(_NEIGHBOURS, max(windows // 4, 1)), "algorithm": "brute"}
    # A penalty that keeps pace with the windows, which are far from independent. It also makes
    # the fit converge in a few dozen steps.
    inverse_penalty = min(1.0, 100 / windows)
    linear = (
        {"alpha": 1 / inverse_penalty} if continuous else {"C": inverse_penalty, "max_iter": 1000}
    )
    choices: dict[str, tuple[Any, Any, dict[str, Any]]] = {
        "linear": (linear_model.LogisticRegression, linear_model.Ridge, linear),
        "svm": (svm.SVC, svm.SVR, {}),
        "knn": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor, nearest),
        "forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, trees),
        "extra-trees": (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor, trees),
        "boosting": (
            ensemble.HistGradientBoostingClassifier,
            ensemble.HistGradientBoostingRegressor,
            boosting,
        ),
        "naive-bayes": (naive_bayes.GaussianNB, None, {}),
    }
    classifier, regressor, options = choices[name]
    return (regressor if continuous else classifier)(**options)
