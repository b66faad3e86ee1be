"""Faults that many kinds of sensor share: a stuck reading and mains hum."""

from typing import Literal

import numpy as np
from scipy.signal import welch

from processing.cleaning.cleaned import Flag, flag
from processing.cleaning.filters import notch
from processing.cleaning.gaps import blank, fill, long_runs
from processing.signals import Floats, Signal

_MAINS_HZ = (50, 60, 100, 120, 150, 180)
_HUM_TO_BACKGROUND = 4.0
_PROBES = 60
_SD_PER_MEDIAN_DEVIATION = 1.4826


def robust_sd(values: Floats) -> float:
    """The SD that the bulk of the values implies, whatever a few outliers do."""
    present = values[~np.isnan(values)]
    if not len(present):
        return 0.0
    return _SD_PER_MEDIAN_DEVIATION * float(np.median(np.abs(present - np.median(present))))


def drop_stuck(signal: Signal, longest_s: float) -> tuple[Signal, tuple[Flag, ...]]:
    """Blanks and flags where the reading does not change at all for more than `longest_s`."""
    repeats, most = signal.values[1:] == signal.values[:-1], longest_s * signal.rate_hz
    # A stuck stretch fills a whole block of half its length, and blocks are quick to rule out.
    block = max(int(most / 2), 1)
    if not repeats[: len(repeats) // block * block].reshape(-1, block).all(axis=1).any():
        return signal, ()
    stuck = long_runs(np.append(False, repeats), most)
    return blank(signal, stuck), flag(signal, stuck, "Flat signal")


def probe_spectrum(signal: Signal, average: Literal["mean", "median"]) -> tuple[Floats, Floats]:
    """Frequencies about 1 Hz apart and their densities, from seconds spread over the signal."""
    second = min(round(signal.rate_hz), len(signal.values))
    seconds = len(signal.values) // second
    probes = signal.values[: seconds * second].reshape(seconds, -1)[:: seconds // _PROBES + 1]
    return welch(fill(probes.ravel()), signal.rate_hz, nperseg=second, noverlap=0, average=average)


def remove_hum(signal: Signal) -> Signal:
    """Notches out 50 or 60 Hz and their harmonics, but only those that stand out."""
    if signal.rate_hz <= 2 * _MAINS_HZ[0] or len(signal.values) < round(signal.rate_hz):
        return signal
    hz, density = probe_spectrum(signal, "mean")
    for mains_hz in _MAINS_HZ:
        distance = np.abs(hz - mains_hz)
        at, beside = density[distance < 1], density[(distance > 2) & (distance < 7)]
        if len(at) and at.max() > _HUM_TO_BACKGROUND * np.median(beside):
            signal = notch(signal, mains_hz)
    return signal
