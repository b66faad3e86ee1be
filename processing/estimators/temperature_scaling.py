"""Class scores as probabilities, by one fitted factor that keeps their order."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from processing.signals import Floats

_FAINTEST, _SHARPEST = 1e-3, 100.0


def probabilities(scores: Floats, sharpness: float) -> Floats:
    return np.asarray(softmax(sharpness * _shares(scores), axis=1))


def fit_sharpness(scores: Floats, wanted: Floats) -> float:
    """The one whose `probabilities` make the one-hot `wanted` likeliest.

    The scores must be of rows that their model had not seen.
    """
    (count, classes), shares = scores.shape, _shares(scores)
    wanted = (wanted * count + 1) / (count + classes)  # as Platt's: few right answers prove little

    def slope(factor: float) -> float:
        return float(np.vdot(softmax(factor * shares, axis=1) - wanted, shares))

    if slope(_FAINTEST) >= 0:
        return _FAINTEST
    return _SHARPEST if slope(_SHARPEST) <= 0 else brentq(slope, _FAINTEST, _SHARPEST, xtol=1e-6)


def _shares(scores: Floats) -> Floats:
    """Least squares gives a few windows wild scores, which would otherwise decide the fit."""
    positive = scores.clip(min=1e-9)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))
