"""Cleaning for a signal about which nothing is known: short gaps are bridged, no more."""

from collections.abc import Sequence

from processing.cleaning.cleaned import Cleaned, curve
from processing.cleaning.filters import decimate
from processing.cleaning.gaps import bridge
from processing.signals import Signal

CURVE_RATE_HZ = 4.0


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    level = curve("Level", signal.unit, decimate(signal, CURVE_RATE_HZ))
    return Cleaned(bridge(signal), {"level": level})
