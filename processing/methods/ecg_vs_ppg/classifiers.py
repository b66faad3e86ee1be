"""The classifiers that are compared, and the choice of a winner within the training data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from processing.estimators.scaler import Scaler, medians
from processing.evaluation.folds import CannotFit, Fold
from processing.evaluation.metrics import score
from processing.evaluation.outcome import Outcome
from processing.signals import Floats, Ints

_TREES = 50


@dataclass(frozen=True, eq=False)
class Winner:
    name: str
    scores: dict[str, float]  # of every classifier that could be fitted on the inner splits
    scaler: Scaler  # in a model of version 1, a scikit-learn pipeline
    classifier: ClassifierMixin
    classes: int

    def probabilities(self, scaled: Floats) -> Floats:
        """A column for every class. Margins, where there is nothing else, go through a softmax."""
        if hasattr(self.classifier, "predict_proba"):
            found = self.classifier.predict_proba(scaled)
        else:
            margins = self.classifier.decision_function(scaled)
            found = softmax(margins if margins.ndim == 2 else np.outer(margins, [0, 1]), axis=1)
        return self.for_all_classes(found)

    def for_all_classes(self, values: Floats) -> Floats:
        """Widens the last axis from the classes seen in training, with 0 for the others."""
        widened = np.zeros((*values.shape[:-1], self.classes))
        widened[..., self.classifier.classes_] = values
        return widened


def choose(
    names: Sequence[str],
    values: Floats,
    fold: Fold,
    splits: Sequence[tuple[Ints, Ints]],
    metric: str,
) -> Winner:
    """`values` has a row for each of `fold.train`. Without usable splits, the first name wins."""
    labels, classes = fold.labels.astype(int), len(fold.target.classes)
    scaler = Scaler.to_z_scores(values, medians(values))
    scaled = scaler.transform(values)
    if not np.ptp(scaled, axis=0).any():
        raise CannotFit("Too few clear heartbeats were found to learn from.")
    splits = [(train, test) for train, test in splits if len(np.unique(labels[train])) > 1]
    truth = labels[np.concatenate([test for _, test in splits])] if splits else labels[:0]
    scores = {}
    for name in names if splits else ():
        guesses = [
            fitted.predict(scaled[test])
            for train, test in splits
            if (fitted := _fitted(name, scaled[train], labels[train], fold.seed)) is not None
        ]
        if len(guesses) == len(splits):
            scores[name] = score(truth, np.concatenate(guesses), classes)[metric]
    for name in sorted(names, key=lambda name: -scores.get(name, -1)):
        if (fitted := _fitted(name, scaled, labels, fold.seed)) is not None:
            return Winner(name, scores, scaler, fitted, classes)
    raise CannotFit("None of the chosen classifiers can be fitted to so few windows.")


def _fitted(name: str, values: Floats, labels: Ints, seed: int) -> ClassifierMixin | None:
    """None where the rows are too few, or too alike, for this classifier."""
    if name in ("lda", "qda") and not all(
        np.ptp(values[labels == label], axis=0).any() for label in np.unique(labels)
    ):
        return None
    classifier = {
        "logistic": LogisticRegression(max_iter=1000),
        "perceptron": Perceptron(random_state=seed),
        "forest": RandomForestClassifier(_TREES, random_state=seed),
        "extra-trees": ExtraTreesClassifier(_TREES, random_state=seed),
        "adaboost": AdaBoostClassifier(random_state=seed),
        "tree": DecisionTreeClassifier(random_state=seed),
        # Several measures are near copies of others, so covariances need a little shrinking.
        "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
        "qda": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.01),
        # A saved model cannot hold a search tree.
        "knn": KNeighborsClassifier(min(5, len(labels)), algorithm="brute"),
        "linear-svm": LinearSVC(dual=False),
        "rbf-svm": SVC(break_ties=True),
    }[name]
    try:
        return classifier.fit(values, labels)
    except ValueError:  # such as AdaBoost's, when no stump beats a guess
        return None


def answered(outcome: Outcome, signal: str) -> list[tuple[Fold, Winner, Ints, Floats]]:
    """For each fold in which the signal was scored: its winner, test rows and probabilities."""
    scored = np.isfinite(outcome.predicted.get(signal, outcome.predicted["model"]))
    return [
        (fold, winner, fold.test[kept], probabilities[kept])
        for fold, prediction in outcome.folds
        if signal in prediction.details and (kept := scored[fold.test]).any()
        for winner, probabilities in [prediction.details[signal]]
    ]
