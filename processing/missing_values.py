"""Sums, means and ratios in which NaN stands for a missing value."""

import numpy as np

from processing.signals import Floats, Ints


def ratio(above: Floats | Ints, below: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def known(values: Floats) -> Floats:
    """For sums: what is missing adds nothing."""
    return np.where(np.isfinite(values), values, 0.0)


def mean(values: Floats, axis: int = 0) -> Floats:
    """Of the values that are known; NaN where none is."""
    present = np.isfinite(values)
    if present.size and present.all():  # the usual case, and several times as quick
        return np.asarray(values.mean(axis, float))
    return ratio(known(values).sum(axis, float), present.sum(axis))
