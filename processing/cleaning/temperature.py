"""Skin temperature: glitches and readings that are not of skin are removed."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.cleaned import Cleaned, curve, flag
from processing.cleaning.filters import decimate, low_pass
from processing.cleaning.gaps import blank, bridge
from processing.kinds import Kind
from processing.signals import Signal

_RATE_HZ = 4.0
_SMOOTHING_HZ = 1.0
_BRIDGED_GAP_S = 2.0
_POSSIBLE_C = (5.0, 50.0)
_SKIN_C = (22.0, 41.0)


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    calibrated = signal.unit == Kind.TEMPERATURE.unit
    if calibrated:
        signal = blank(signal, (signal.values < _POSSIBLE_C[0]) | (signal.values > _POSSIBLE_C[1]))
        if np.isnan(signal.values).all():
            return Cleaned.unusable(signal, "No reading is a possible temperature in °C.")
    level = low_pass(decimate(bridge(signal, _BRIDGED_GAP_S), _RATE_HZ), _SMOOTHING_HZ, order=2)
    off_skin = calibrated & ((level.values < _SKIN_C[0]) | (level.values > _SKIN_C[1]))
    level = blank(level, off_skin)
    curves = {"level": curve("Temperature", signal.unit, level)}
    return Cleaned(level, curves, flags=flag(level, off_skin, "Outside the range of skin"))
