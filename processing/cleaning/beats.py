"""Heartbeats in an ECG or a pulse wave, as detected: nothing is corrected here."""

import numpy as np

from processing.cleaning.ecg import filter_ecg, find_r_peaks
from processing.cleaning.gaps import blank, long_runs
from processing.cleaning.pulse import filter_pulse, find_systolic_peaks
from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Floats, Signal

_LOWEST_RATE_HZ = {Kind.ECG: 40, Kind.PPG: 10}
_SHORTEST_S = 1.0
_STUCK_S = 2.0


def detect_beats(signal: Signal) -> Floats:
    """R peaks or systolic peaks, by the signal's kind, in seconds on its clock."""
    if problem := why_no_beats(signal):
        raise InputError(problem)
    if signal.duration_s < _SHORTEST_S:
        return np.empty(0)
    return find_beats(filter_waveform(signal))


def why_no_beats(signal: Signal) -> str:
    """Empty if beats can be looked for in a signal of this kind and rate."""
    if signal.kind not in _LOWEST_RATE_HZ:
        return (
            f"Beats are found in ECG or pulse waves, but “{signal.name}” is of the kind "
            f"{signal.kind.value}. Choose another channel, or correct its kind."
        )
    if signal.rate_hz < (lowest_hz := _LOWEST_RATE_HZ[signal.kind]):
        return (
            f"“{signal.name}” is sampled at {signal.rate_hz:g} Hz, and finding its beats needs "
            f"{lowest_hz} Hz or more. Check its rate, and whether it holds heart rate or "
            "intervals rather than a waveform."
        )
    return ""


def filter_waveform(signal: Signal) -> Signal:
    """The wave in which beats are found. Where the sensor was stuck, it is missing."""
    unusable = ~np.isfinite(signal.values)
    repeats = np.append(False, signal.values[1:] == signal.values[:-1])
    stuck = long_runs(repeats, min(_STUCK_S * signal.rate_hz, len(repeats) - 2))
    unusable |= stuck | np.append(stuck[1:], False)
    signal = blank(signal, unusable)
    return filter_ecg(signal) if signal.kind is Kind.ECG else filter_pulse(signal)


def find_beats(wave: Signal) -> Floats:
    """The beats in a result of `filter_waveform`."""
    if np.isnan(wave.values).all():
        return np.empty(0)
    find = find_r_peaks if wave.kind is Kind.ECG else find_systolic_peaks
    times_s = wave.start_s + find(wave)
    nearest = wave.index_at(times_s)
    return times_s[(times_s >= wave.start_s) & ~np.isnan(np.append(wave.values, np.nan)[nearest])]
