"""Rows that lie far from the rest of their class, by Mahalanobis distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from processing.signals import Floats, Mask

# Directions with less spread than this share of the widest are rounding error.
_FLAT = 1e-6


def squared_distances(values: Floats) -> tuple[Floats, int]:
    """Each row's squared distance from the mean, and the dimensions that the rows span.

    Constant features and exact copies (NN50 and pNN50 can be) add no dimension.
    """
    varying = values[:, np.ptp(values, axis=0) > 0]
    standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    scores, spreads, _ = np.linalg.svd(standard, full_matrices=False)
    spanned = spreads > _FLAT * spreads.max(initial=0)
    return (len(values) - 1) * np.square(scores[:, spanned]).sum(axis=1), int(spanned.sum())


def class_outliers(values: Floats, labels: NDArray[Any], coverage: float) -> Mask:
    """Rows outside the ellipsoid that would hold `coverage` of their class, were it normal."""
    outliers = np.zeros(len(values), bool)
    for label in np.unique(labels):
        rows = labels == label
        distances, dimensions = squared_distances(values[rows])
        if dimensions and coverage < 1:
            outliers[rows] = distances > chdtri(dimensions, 1 - coverage)
    return outliers
