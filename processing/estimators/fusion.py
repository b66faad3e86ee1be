"""Decision fusion: each voter's class probabilities count by its recall of that class."""

import numpy as np

from processing.missing_values import ratio
from processing.signals import Floats, Ints


def recall_weights(votes: Floats, labels: Ints, expected: bool = False) -> Floats:
    """The share of each class that each voter recognised, as (voter, class).

    `votes` is (voter, row, class), NaN where a voter abstained. A class on which a voter was
    never tried gets the recall of a guess. `expected` credits each row with the probability given
    to its true class, so that near ties between classes do not swing the weights.
    """
    classes = votes.shape[2]
    tried = ~np.isnan(votes[:, :, :1]) & (labels[:, None] == np.arange(classes))
    right = np.where(tried, votes if expected else (votes.argmax(axis=2) == labels)[..., None], 0)
    counts = tried.sum(axis=1)
    return np.where(counts > 0, right.sum(axis=1) / np.maximum(counts, 1), 1 / classes)


def fuse(votes: Floats, weights: Floats) -> Floats:
    """The weighted sum over the voters present, scaled to 1 a row; NaN where all abstained."""
    weighted = np.nansum(votes * weights[:, None, :], axis=0)
    # Voters who have recognised nothing so far are still better heard than no one.
    sums = np.where(weighted.any(axis=1, keepdims=True), weighted, np.nansum(votes, axis=0))
    return ratio(sums, sums.sum(axis=1, keepdims=True))
