"""Cleaning for devices that report heart rate or beat intervals instead of a waveform."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.cleaned import Cleaned, curve, flag
from processing.cleaning.filters import decimate
from processing.cleaning.gaps import blank, bridge, runs
from processing.cleaning.intervals import (
    CURVE_RATE_HZ,
    SHORTEST_INTERVAL_S,
    heart_rate_curve,
    judge_intervals,
)
from processing.cleaning.rhythm import LONGEST_INTERVAL_S
from processing.signals import Floats, Mask, Signal

_READ_AFTER_S = 0.2
_IMPOSSIBLE = "Impossible values"
_NOTHING_POSSIBLE = "The channel holds no values that a heart could give. Check its kind and unit."


def clean_heart_rate(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    impossible = _outside(signal, 60 / LONGEST_INTERVAL_S, 60 / SHORTEST_INTERVAL_S)
    rate = bridge(blank(signal, impossible))
    if np.isnan(rate.values).all():
        return Cleaned.unusable(signal, _NOTHING_POSSIBLE)
    curves = {"heart_rate": curve("Heart rate", "bpm", decimate(rate, CURVE_RATE_HZ))}
    return Cleaned(rate, curves, flags=flag(signal, impossible, _IMPOSSIBLE))


def clean_intervals(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    impossible = _outside(signal, 1000 * SHORTEST_INTERVAL_S, 1000 * LONGEST_INTERVAL_S)
    steps = blank(signal, impossible)
    times_s, intervals_s = _beats_of_staircase(steps)
    series = judge_intervals(times_s, intervals_s, np.ones(len(times_s), bool))
    if np.isnan(series.normal_s).all():
        return Cleaned.unusable(signal, _NOTHING_POSSIBLE)
    heart_rate = heart_rate_curve(series, steps)
    return Cleaned(
        steps,
        {"heart_rate": heart_rate},
        {"beats": series.marks()},
        flag(signal, impossible, _IMPOSSIBLE),
        series.confidence(heart_rate),
    )


def _outside(signal: Signal, low: float, high: float) -> Mask:
    return np.asarray((signal.values < low) | (signal.values > high))


def _beats_of_staircase(steps: Signal) -> tuple[Floats, Floats]:
    """Each interval is held over the time that it spans, so reading inside it gives it back."""
    beats = [(-np.inf, np.nan)]
    for first, stop in zip(*runs(~np.isnan(steps.values)), strict=True):
        held_ms = steps.values[first:stop]
        start_s, elapsed_s = steps.start_s + int(first) / steps.rate_hz, 0.0
        if start_s > beats[-1][0]:
            beats.append((start_s, np.nan))
        while (inside := int((elapsed_s + _READ_AFTER_S) * steps.rate_hz)) < len(held_ms):
            interval_s = held_ms.item(inside) / 1000
            elapsed_s += interval_s
            if start_s + elapsed_s > beats[-1][0]:
                beats.append((start_s + elapsed_s, interval_s))
    times_s, intervals_s = np.array(beats)[1:].T
    return times_s, intervals_s
