"""Tests at every time at once, corrected by the largest statistic of each permutation.

Whole people are permuted, so the tests hold however smooth their traces are.
"""

import numpy as np

from processing.missing_values import known, mean, ratio
from processing.signals import Floats, Ints

PERMUTATIONS = 1999
_AT_ONCE = 250
# Of the variance of all. Without it, a small group resting at neutral would seem exactly known.
_VARIANCE_FLOOR = 0.05
# A few people show their variance poorly, so it is raised by this over its degrees of freedom.
_SPREAD_MARGIN = 12


def differs_from_zero(values: Floats) -> Floats:
    """A corrected p-value for each column, from turning people's signs at random."""
    # With signs turned the sum of squares stays, so this orders columns as Student's t does.
    filled = known(values)
    unit = known(ratio(filled, np.linalg.norm(filled, axis=0))).astype("f4")
    signs = np.random.default_rng(0).choice(np.array([-1, 1], "f4"), (PERMUTATIONS, len(values)))
    largest = [np.abs(some @ unit).max(axis=1) for some in _batches(signs)]
    return _corrected(np.abs(unit.sum(axis=0)), np.concatenate(largest))


def groups_differ(values: Floats, groups: Ints) -> Floats:
    """A corrected p-value for each column, from dealing people to the groups at random.

    Groups are weighed by their own variances, as in Welch's test. Dealing evens the variances out,
    which flatters a small group that varies more. So each deal is also made of people's departures
    from their group, at the spread of the group that they join, and the larger statistic counts.
    """
    centred = values - mean(values)
    standard = ratio(centred, np.sqrt(mean(centred**2)).round(9))
    own = np.unique(groups, return_inverse=True)[1]
    plain = _powers(standard)
    counts, means, variances = observed = _moments(own[None], plain)
    spreads = np.sqrt(known(ratio(variances.sum(axis=2), (counts > 1).sum(axis=2))))[..., None]
    departures = (standard - means[own, 0]) * np.sqrt(ratio(counts, counts - 1))[own, 0]
    evened = _powers(departures / np.maximum(spreads[own, 0], 1e-3))
    margins = 1 + _SPREAD_MARGIN / np.maximum(np.bincount(own) - 1, 1)
    spreads = (spreads * np.sqrt(margins / margins.min())[:, None, None]).astype("f4")

    def largest(dealt: Ints) -> Floats:
        counts, means, variances = _moments(dealt, evened)
        uneven = _welch(counts, means * spreads, variances * spreads**2)
        return np.maximum(uneven, _welch(*_moments(dealt, plain))).max(axis=1)

    deals = np.random.default_rng(0).permuted(np.tile(own, (PERMUTATIONS, 1)), axis=1)
    return _corrected(_welch(*observed)[0], np.concatenate([*map(largest, _batches(deals))]))


def _powers(values: Floats) -> Floats:
    return np.array([np.isfinite(values), known(values), known(values) ** 2], "f4")


def _moments(dealt: Ints, powers: Floats) -> tuple[Floats, Floats, Floats]:
    """Counts, means and variances, each by group, deal and column."""
    members = (dealt == np.unique(dealt[0])[:, None, None]).astype("f4")
    counts, sums, squares = (members @ power for power in powers)
    means = sums / np.maximum(counts, 1)
    return counts, means, (squares - sums * means).clip(min=0) / np.maximum(counts - 1, 1)


def _welch(counts: Floats, means: Floats, variances: Floats) -> Floats:
    weights = (counts > 1) * counts / (variances + _VARIANCE_FLOOR)
    centre = (weights * means).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    return np.asarray((weights * (means - centre) ** 2).sum(axis=0))


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, PERMUTATIONS // _AT_ONCE)


def _corrected(observed: Floats, largest: Floats) -> Floats:
    # The margin keeps rounding from breaking a tie in the finding's favour.
    smaller = np.searchsorted(np.sort(largest), observed * (1 - 1e-4) - 1e-9)
    return (1 + len(largest) - smaller) / (1 + len(largest))
