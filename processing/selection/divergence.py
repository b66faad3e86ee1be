"""Ranking by Kullback-Leibler divergence, with an information-gain stop (Lee and Yoo, 2018).

`x` has a column a feature and no NaN; `y` holds class indices. Logarithms are to base 2.
"""

from dataclasses import dataclass

import numpy as np

from processing.signals import Floats, Ints

BINS = 10
_PSEUDOCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class DivergenceSelection:
    divergences: Floats  # for each feature
    ranking: Ints  # features, the most divergent first
    gains: Floats  # of the first 1, 2, ... of them
    count: int  # where the gain levels off

    @property
    def chosen(self) -> Ints:
        return self.ranking[: self.count]


def select_by_divergence(
    x: Floats, y: Ints, bins: int = BINS, most: int | None = None
) -> DivergenceSelection:
    found = divergences(x, y, bins)
    ranking = np.argsort(-found, kind="stable")
    gains = gain_curve(x[:, ranking[:most]], y)
    return DivergenceSelection(found, ranking, gains, stop_count(gains))


def class_histograms(x: Floats, y: Ints, bins: int = BINS) -> tuple[Floats, Floats]:
    """Bin edges (feature, edge), and shares (class present, feature, bin) with no empty bin."""
    low, span = x.min(axis=0), np.ptp(x, axis=0)
    places = ((x - low) / np.where(span, span, 1) * bins).astype(int).clip(max=bins - 1)
    counts = joint_counts(places, y, bins) + _PSEUDOCOUNT
    edges = low[:, None] + span[:, None] * np.linspace(0, 1, bins + 1)
    return edges, counts / counts.sum(axis=2, keepdims=True)


def joint_counts(places: Ints, y: Ints, bins: int) -> Ints:
    """Windows by (class present, feature, bin)."""
    classes, y = np.unique(y, return_inverse=True)
    shape = (len(classes), places.shape[1], bins)
    cells = (y[:, None] * shape[1] + np.arange(shape[1])) * bins + places
    return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)


def divergences(x: Floats, y: Ints, bins: int = BINS) -> Floats:
    """The mean over every ordered pair of classes, so that no class is the reference."""
    _, shares = class_histograms(x, y, bins)
    logs, classes = np.log2(shares), len(shares)
    total = (shares * (classes * logs - logs.sum(axis=0))).sum(axis=(0, 2))
    # Smoothing alone makes classes of unequal size differ on a feature that never varies.
    return np.where(np.ptp(x, axis=0), total / max(classes * (classes - 1), 1), 0)


def gain_curve(x: Floats, y: Ints) -> Floats:
    """The information gain of the first 1, 2, ... columns, each split at its best threshold."""
    classes, y = np.unique(y, return_inverse=True)
    count = len(classes)
    cell, cells, gains = np.zeros(len(y), int), 1, []
    before = total_entropy(np.bincount(y))
    for above in (x > _best_thresholds(x, y, count)).T:
        cell = 2 * cell + above
        counts = np.bincount(cell * count + y, minlength=2 * cells * count).reshape(-1, count)
        gains.append((before - total_entropy(counts.T).sum()) / len(y))
        renumbered = np.cumsum(counts.any(axis=1))
        cell, cells = renumbered[cell] - 1, renumbered[-1]
    return np.array(gains)


def stop_count(gains: Floats) -> int:
    """The fewest features at which the gain has risen by a quarter of its range, and the next
    would add less than half the largest step."""
    steps = np.diff(gains)
    if not len(steps) or steps.max() < 1e-12:
        return 1
    levelled = (gains[:-1] - gains[0] >= np.ptp(gains) / 4) & (steps < steps.max() / 2)
    return int(levelled.argmax()) + 1 if levelled.any() else len(gains)


def total_entropy(counts: Ints) -> Floats:
    """The entropy of the classes along the first axis, times their number of windows."""
    totals = counts.sum(axis=0)
    return totals * np.log2(np.maximum(totals, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(
        axis=0
    )


def _best_thresholds(x: Floats, y: Ints, classes: int) -> Floats:
    order = np.argsort(x, axis=0)
    ordered = np.take_along_axis(x, order, axis=0)
    below = np.cumsum(y[order] == np.arange(classes)[:, None, None], axis=1)
    remaining = total_entropy(below) + total_entropy(below[:, -1:] - below)
    remaining[:-1][ordered[:-1] == ordered[1:]] = np.inf
    return ordered[remaining.argmin(axis=0), np.arange(x.shape[1])]
