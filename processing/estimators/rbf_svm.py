"""A grid-searched RBF support vector machine with class probabilities.

The search computes distances once and a kernel once per width, where a general search computes
both in every fit. Its held-out margins then calibrate the probabilities at no further cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC

from processing.signals import Floats, Ints

Split = tuple[Ints, Ints]
_PREDICTION_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class GridSearch:
    cost: float
    gamma: float
    scores: Floats  # mean balanced accuracy over the splits, as (cost, gamma)
    margins: Floats  # the winner's, held out, as (row, pair of classes); NaN where never tested


@dataclass(frozen=True, eq=False)
class RbfSvm:
    gamma: float
    support: Floats
    coefficients: Floats  # (support vector, pair of classes); positive favours the pair's first
    intercepts: Floats
    sigmoids: Floats  # each pair's slope and offset, from margin to log odds
    seen: Ints  # the classes in training
    classes: int

    def probabilities(self, values: Floats) -> Floats:
        parts = np.array_split(values, len(values) // _PREDICTION_ROWS + 1)
        kernels = (np.exp(-self.gamma * cdist(part, self.support, "sqeuclidean")) for part in parts)
        margins = np.vstack([kernel @ self.coefficients for kernel in kernels])
        return self.from_margins(margins + self.intercepts)

    def from_margins(self, margins: Floats) -> Floats:
        probabilities = np.zeros((len(margins), self.classes))
        wins = expit(margins * self.sigmoids[0] + self.sigmoids[1])
        probabilities[:, self.seen] = couple(wins, len(self.seen))
        return probabilities


def fit_rbf_svm(
    values: Floats,
    labels: Ints,
    classes: int,
    splits: Sequence[Split],
    costs: Sequence[float],
    gammas: Sequence[float],
) -> tuple[RbfSvm, GridSearch, Floats]:
    """The machine, its search, and held-out probabilities (NaN for rows that no split tests).

    Classes count equally, however many rows they have. There must be at least two.
    """
    seen, codes = np.unique(labels, return_inverse=True)
    search = grid_search(values, codes, splits, costs, gammas)
    kernel = np.exp(-search.gamma * cdist(values, values, "sqeuclidean"))
    coefficients, intercepts, _ = _solve(kernel, codes, len(seen), search.cost)
    sigmoids = [
        _sigmoid(margins[codes == first], margins[codes == second])
        for margins, (first, second) in zip(search.margins.T, _pairs(len(seen)), strict=True)
    ]
    used = coefficients.any(axis=1)
    machine = RbfSvm(
        search.gamma, values[used], coefficients[used], intercepts, np.array(sigmoids).T, seen,
        classes,
    )  # fmt: skip
    tested = ~np.isnan(search.margins[:, 0])
    held_out = np.full((len(values), classes), np.nan)
    held_out[tested] = machine.from_margins(search.margins[tested])
    return machine, search, held_out


def grid_search(
    values: Floats,
    labels: Ints,
    splits: Sequence[Split],
    costs: Sequence[float],
    gammas: Sequence[float],
) -> GridSearch:
    """Labels count from 0 and costs rise. Of equal scores the first wins, as in `GridSearchCV`.

    With no split that trains on two classes, the middle of the grid is taken.
    """
    classes = int(labels.max()) + 1
    splits = [(train, test) for train, test in splits if len(test) and len(set(labels[train])) > 1]
    margins = np.full((len(costs), len(gammas), len(values), len(_pairs(classes))), np.nan)
    scores = np.zeros((len(costs), len(gammas), max(len(splits), 1)))
    distances = cdist(values, values, "sqeuclidean")
    for column, gamma in enumerate(gammas):
        kernel = np.exp(-gamma * distances)
        for number, (train, test) in enumerate(splits):
            within, across = kernel[np.ix_(train, train)], kernel[np.ix_(test, train)]
            bounded = True
            for row, cost in enumerate(costs):
                # Once no coefficient is held at the cost, a higher cost has the same solution.
                if bounded:
                    coefficients, intercepts, bounded = _solve(within, labels[train], classes, cost)
                    found = across @ coefficients + intercepts
                    score = _balanced_accuracy(_most_wins(found, classes), labels[test])
                margins[row, column, test], scores[row, column, number] = found, score
    means = scores.mean(axis=2)
    middle = len(costs) // 2, len(gammas) // 2
    row, column = divmod(int(means.argmax()), len(gammas)) if splits else middle
    return GridSearch(costs[row], gammas[column], means, margins[row, column].copy())


def couple(wins: Floats, classes: int) -> Floats:
    """Class probabilities from each pair's, by Wu, Lin and Weng's second method, as in LIBSVM."""
    first, second = _pairs(classes).T
    beats = np.zeros((len(wins), classes, classes))
    beats[:, first, second] = wins.clip(1e-7, 1 - 1e-7)
    beats[:, second, first] = 1 - beats[:, first, second]
    quadratic = np.eye(classes) * np.square(beats).sum(axis=1)[:, None, :] - beats * beats.mT
    # Adding 1 throughout folds in the constraint that the probabilities sum to a constant.
    solution = np.linalg.solve(quadratic + 1, np.ones(classes)).clip(min=0)
    return solution / solution.sum(axis=1, keepdims=True)


def _pairs(classes: int) -> Ints:
    return np.array(list(combinations(range(classes), 2)))


def _solve(kernel: Floats, labels: Ints, classes: int, cost: float) -> tuple[Floats, Floats, bool]:
    """Coefficients as (row, pair), intercepts, and whether the cost bounds any coefficient."""
    counts = np.bincount(labels, minlength=classes)
    seen = np.flatnonzero(counts)
    weights = len(labels) / (len(seen) * np.maximum(counts, 1))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, kernel="precomputed").fit(kernel, labels, weights[labels])
    # scikit-learn turns LIBSVM's signs round for two classes only.
    sign = -1 if len(seen) == 2 else 1
    support = machine.support_
    owner, slot = labels[support], np.arange(len(seen) - 1)[:, None]
    rival = seen[slot + (seen[slot] >= owner)]
    first, second = _pairs(classes).T
    pair_of = np.zeros((classes, classes), int)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    coefficients = np.zeros((len(labels), len(first)))
    coefficients[support, pair_of[owner, rival]] = sign * machine.dual_coef_
    # A class that training lacks loses to every class that it has.
    intercepts = np.sign(counts[first]) - np.sign(counts[second]).astype(float)
    intercepts[(counts[first] > 0) & (counts[second] > 0)] = sign * machine.intercept_
    bounded = (np.abs(machine.dual_coef_) >= cost * weights[owner] * (1 - 1e-9)).any()
    return coefficients, intercepts, bool(bounded)


def _most_wins(margins: Floats, classes: int) -> Ints:
    first, second = _pairs(classes).T
    winners = np.where(margins > 0, first, second)
    return (winners[:, :, None] == np.arange(classes)).sum(axis=1).argmax(axis=1)


def _balanced_accuracy(predicted: Ints, labels: Ints) -> float:
    counts = np.bincount(labels)
    return float(np.mean(np.bincount(labels, predicted == labels)[counts > 0] / counts[counts > 0]))


def _sigmoid(first: Floats, second: Floats) -> tuple[float, float]:
    """Platt's slope and offset from two classes' held-out margins, the classes weighing alike."""
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if not len(first) or not len(second):
        return 1.0, 0.0
    margins, counts = np.concatenate([first, second]), [len(first), len(second)]
    doubt = 1 / (len(margins) / 2 + 2)
    targets = np.repeat([1 - doubt, doubt], counts)
    weights = np.repeat(1 / np.array(counts), counts)
    # Wide kernels and low costs give tiny margins; in their own unit, one tolerance suits all.
    unit = np.abs(margins).mean() or 1.0
    design = np.column_stack([margins / unit, np.ones(len(margins))])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        odds = design @ parameters
        losses = np.logaddexp(0, odds) - targets * odds
        return weights @ losses, (weights * (expit(odds) - targets)) @ design

    # A machine that fails on held-out rows is to be unsure, not to be read backwards.
    slope, offset = minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.01, None), (None, None)]).x
    return slope / unit, offset
