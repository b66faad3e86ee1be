"""Faults that many kinds of sensor share: a stuck reading and mains hum."""

import numpy as np
from scipy.signal import welch

from processing.cleaning.cleaned import Flag, flag
from processing.cleaning.filters import notch
from processing.cleaning.gaps import blank, fill, long_runs
from processing.signals import Floats, Signal

_MAINS_HZ = (50, 60, 100, 120, 150, 180)
_HUM_TO_BACKGROUND = 4.0
_HUM_PROBES = 60
_SD_PER_MEDIAN_DEVIATION = 1.4826


def robust_sd(values: Floats) -> float:
    """The SD that the bulk of the values implies, whatever a few outliers do."""
    present = values[~np.isnan(values)]
    if not len(present):
        return 0.0
    return _SD_PER_MEDIAN_DEVIATION * float(np.median(np.abs(present - np.median(present))))


def drop_stuck(signal: Signal, longest_s: float) -> tuple[Signal, tuple[Flag, ...]]:
    """Blanks and flags where the reading does not change at all for more than `longest_s`."""
    repeats = np.append(False, signal.values[1:] == signal.values[:-1])
    stuck = long_runs(repeats, longest_s * signal.rate_hz)
    return blank(signal, stuck), flag(signal, stuck, "Flat signal")


def remove_hum(signal: Signal) -> Signal:
    """Notches out 50 or 60 Hz and their harmonics, but only those that stand out."""
    second = round(signal.rate_hz)
    seconds = len(signal.values) // max(second, 1)
    if signal.rate_hz <= 2 * _MAINS_HZ[0] or not seconds:
        return signal
    probes = signal.values[: seconds * second].reshape(seconds, -1)[:: seconds // _HUM_PROBES + 1]
    hz, density = welch(fill(probes.ravel()), signal.rate_hz, nperseg=second, noverlap=0)
    for mains_hz in _MAINS_HZ:
        distance = np.abs(hz - mains_hz)
        at, beside = density[distance < 1], density[(distance > 2) & (distance < 7)]
        if len(at) and at.max() > _HUM_TO_BACKGROUND * np.median(beside):
            signal = notch(signal, mains_hz)
    return signal
