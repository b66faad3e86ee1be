"""P-values that allow for how many tests there are. NaN is no test."""

import numpy as np
from numpy.typing import ArrayLike

from processing.signals import Floats, Ints


def holm_adjusted(p_values: ArrayLike) -> Floats:
    """Holds the chance of any false finding."""
    adjusted, order = _ranked(p_values)
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def discovery_adjusted(p_values: ArrayLike) -> Floats:
    """Holds the expected share of false findings, by Benjamini and Hochberg's rule."""
    adjusted, order = _ranked(p_values)
    scaled = adjusted[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _ranked(p_values: ArrayLike) -> tuple[Floats, Ints]:
    values = np.array(p_values, float)
    return values, np.argsort(values)[: np.isfinite(values).sum()]
