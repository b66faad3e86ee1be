"""Ranking by each feature's mutual information with the class."""

import numpy as np

from processing.selection.divergence import BINS, joint_counts, total_entropy
from processing.signals import Floats, Ints


def quantile_bins(x: Floats, bins: int) -> Ints:
    """Each value's bin, among bins of its column that hold equal shares."""
    edges = np.quantile(x, np.arange(1, bins) / bins, axis=0)
    return np.sum([x > edge for edge in edges], axis=0, dtype=int)


def mutual_information(x: Floats, y: Ints) -> Floats:
    """In bits, from up to ten bins with about ten windows or more in each."""
    bins = min(max(len(y) // 10, 2), BINS)
    counts = joint_counts(quantile_bins(x, bins), y, bins)
    return (total_entropy(counts.sum(axis=2)) - total_entropy(counts).sum(axis=1)) / len(y)
