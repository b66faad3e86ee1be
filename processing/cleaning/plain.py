"""Cleaning for a signal about which nothing is known: short gaps are bridged, no more."""

from collections.abc import Sequence

from processing.cleaning.cleaned import Cleaned
from processing.cleaning.gaps import bridge
from processing.signals import Signal


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    return Cleaned(bridge(signal))
