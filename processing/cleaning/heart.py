"""Cleaning for ECG and pulse waves: beats, their intervals and sizes, and what to distrust."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.acceleration import movement
from processing.cleaning.beat_shapes import cut_around, likeness
from processing.cleaning.beats import filter_waveform, find_beats, why_no_beats
from processing.cleaning.cleaned import Cleaned, Flag, Marks, flag
from processing.cleaning.ecg_waves import measure_waves, r_wave_gain
from processing.cleaning.gaps import fill, widen, within
from processing.cleaning.intervals import (
    BeatSeries,
    apply_edits,
    beat_curve,
    extra_beats,
    heart_rate_curve,
    is_near,
    judge_intervals,
)
from processing.cleaning.rhythm import running_median
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal

NO_BEATS = "No regular heartbeat was found. Check the channel's kind and the sensor's contact."
_FEWEST_BEATS = 3
_LEAST_NORMAL_SHARE = 0.02
# How far a beat's shape reaches on each side, and how well it must match its neighbours'.
_SHAPES = {Kind.ECG: (0.1, 0.7), Kind.PPG: (0.3, 0.85)}
_LIKELY_BPM = (45, 130)
_MOVEMENT_G = 0.05
_PULSE_RISE_S = 0.35


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    """`companions` are the axes of an accelerometer that moves with the sensor."""
    if problem := why_no_beats(signal):
        return Cleaned.unusable(signal, problem)
    wave, stuck = filter_waveform(signal)
    beats_s = apply_edits(find_beats(wave), signal.edits)
    beats_s = beats_s[(beats_s >= wave.start_s) & (beats_s < wave.end_s)]
    added_s = np.array(signal.edits.added_beats_s, float)
    extra = extra_beats(beats_s) & ~is_near(beats_s, added_s)
    marks = {"extra_beats": Marks(beats_s[extra])}
    beats_s = beats_s[~extra]
    if len(beats_s) < _FEWEST_BEATS:
        return Cleaned(wave, marks=marks | {"beats": Marks(beats_s)}, problem=NO_BEATS)

    movements = _movements(companions)
    moving = within(wave, (span[:2] for span in movements))
    still = ~np.append(moving, False)[wave.index_at(beats_s)]
    trusted = (still & _has_usual_shape(wave, beats_s)) | is_near(beats_s, added_s)
    series = judge_intervals(beats_s, _unbroken_intervals(wave, beats_s), trusted)
    if np.mean(~np.isnan(series.normal_s)) < _LEAST_NORMAL_SHARE:
        marks["beats"] = series.marks()
        return Cleaned(wave, marks=marks, flags=movements, problem=NO_BEATS)

    heart_rate = heart_rate_curve(series, wave)
    curves = {"heart_rate": heart_rate}
    sizes = _sizes(signal, wave, series)
    if "amplitude" in sizes:
        normal = series.is_normal
        curves["pulse_amplitude"] = beat_curve(
            "Pulse amplitude", wave.unit, beats_s[normal], sizes["amplitude"][normal], wave
        )
    holes = flag(heart_rate, np.isnan(heart_rate.values), "")
    # The rate is unknown from just after its last known sample.
    lost = within(wave, ((a - 0.999 / heart_rate.rate_hz, b) for a, b, _ in holes))
    unclear = flag(wave, lost & ~moving & ~np.isnan(wave.values), "No clear beats")
    marks["beats"] = series.marks(**sizes)
    flags, confidence = stuck + movements + unclear, series.confidence(heart_rate)
    return Cleaned(wave, curves, marks, flags, confidence, doubt=_doubt(series))


def _doubt(series: BeatSeries) -> str:
    """A sampling rate that is out by a factor of two still gives regular, possible beats."""
    slowest, fastest = _LIKELY_BPM
    bpm = 60 / np.nanmedian(series.normal_s)
    if slowest <= bpm <= fastest:
        return ""
    unlikely = f"under {slowest}" if bpm < slowest else f"over {fastest}"
    return f"The heart rate is mostly {unlikely} bpm. Is the sampling rate right?"


def _movements(axes: Sequence[Signal]) -> tuple[Flag, ...]:
    if not axes:
        return ()
    size = movement(axes)
    return flag(size, widen(size.values > _MOVEMENT_G, 1), "Movement")


def _has_usual_shape(wave: Signal, beats_s: Floats) -> Mask:
    reach_s, least = _SHAPES[wave.kind]
    reach = round(reach_s * wave.rate_hz)
    centres = wave.index_at(beats_s - 0.5 / wave.rate_hz).clip(max=len(wave.values) - 1)
    alike = likeness(cut_around(fill(wave.values), centres, reach, reach), np.arange(len(centres)))
    # In a clean signal, a far smaller difference already marks an ectopic beat.
    needed = np.maximum(least, np.minimum(1 - 10 * (1 - running_median(alike, 61)), 0.85))
    # Noise throws up a good likeness now and then, but not for several beats together.
    return np.asarray((alike > needed) & (running_median(alike, 5) > needed))


def _unbroken_intervals(wave: Signal, beats_s: Floats) -> Floats:
    missing_before = np.searchsorted(np.flatnonzero(np.isnan(wave.values)), wave.index_at(beats_s))
    return np.append(np.nan, np.where(np.diff(missing_before) == 0, np.diff(beats_s), np.nan))


def _sizes(recorded: Signal, wave: Signal, series: BeatSeries) -> dict[str, Floats]:
    """What is measured on each normal beat's wave; NaN for the others."""
    normal = series.is_normal
    beats_s = series.times_s[normal]
    if wave.kind is Kind.ECG:
        known = ~np.isnan(series.normal_s)
        intervals_s = np.interp(beats_s, series.times_s[known], series.normal_s[known])
        found = measure_waves(wave, beats_s, intervals_s)._asdict()
        found["r_amplitude"] *= r_wave_gain(recorded, wave, beats_s)
    else:
        centres = wave.index_at(beats_s).clip(max=len(wave.values) - 1)
        rise = cut_around(wave.values, centres, round(_PULSE_RISE_S * wave.rate_hz), 0)
        found = {"amplitude": np.fmax.reduce(rise[:, -3:], 1) - np.fmin.reduce(rise, 1)}
    table = np.full((len(found), len(normal)), np.nan)
    table[:, normal] = list(found.values())
    return dict(zip(found, table, strict=True))
