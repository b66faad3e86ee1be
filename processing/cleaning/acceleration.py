"""Acceleration: how much the sensor moves, with gravity taken out."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.cleaned import Cleaned, curve
from processing.cleaning.filters import decimate, envelope, high_pass, sample_like
from processing.cleaning.gaps import with_values
from processing.signals import Signal

_RATE_HZ = 32.0
_GRAVITY_HZ = 0.5
_ENVELOPE_S = 0.5
_AXES = 3


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    """The companions are the sensor's other axes."""
    return Cleaned(decimate(signal, _RATE_HZ), {"movement": movement([signal, *companions])})


def movement(axes: Sequence[Signal]) -> Signal:
    """The size of acceleration without gravity, over the time that the first axis covers.

    Wherever an axis is missing, it is taken to move as much as the others.
    """
    own, *others = (high_pass(decimate(axis, _RATE_HZ), _GRAVITY_HZ, order=2) for axis in axes)
    squares, present = own.values**2, np.ones(len(own.values))
    for other in others:
        values = sample_like(other, own)
        np.add(squares, values**2, out=squares, where=(known := ~np.isnan(values)))
        present += known
    size = np.sqrt(squares * _AXES / present)
    return curve("Movement", own.unit, envelope(with_values(own, size), _ENVELOPE_S))
