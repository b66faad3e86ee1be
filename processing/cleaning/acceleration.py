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


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    """The companions are the sensor's other axes."""
    return Cleaned(decimate(signal, _RATE_HZ), {"movement": movement([signal, *companions])})


def movement(axes: Sequence[Signal]) -> Signal:
    """The size of acceleration without gravity, over the time that the first axis covers."""
    own, *others = (decimate(axis, _RATE_HZ) for axis in axes)
    squares = high_pass(own, _GRAVITY_HZ, order=2).values ** 2
    for other in others:
        squares += np.nan_to_num(sample_like(high_pass(other, _GRAVITY_HZ, order=2), own)) ** 2
    return curve("Movement", own.unit, envelope(with_values(own, np.sqrt(squares)), _ENVELOPE_S))
