"""The P, R and T waves of each normal beat."""

from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

from processing.cleaning.beat_shapes import between_samples, cut_around, median_row, neighbourhoods
from processing.cleaning.filters import low_pass
from processing.cleaning.gaps import blank, cover, fill, with_values
from processing.signals import Floats, Ints, Signal

_BEFORE_S, _AFTER_S = 0.32, 0.56
_QRS_HALF_S = 0.07
_ST_END_S = 0.13
_SMALLEST_R = 0.15  # of the trough after it. A smaller one may be a reversed lead's Q
_TYPICAL_BEATS = 200
_CREST_PLAY_S = 0.01
_PLAY_S = 0.04  # how far a beat's wave may lie from the median beat's


class Waves(NamedTuple):
    """Times on the signal's clock; heights from the PR segment, with the sign as recorded."""

    p_time_s: Floats
    p_amplitude: Floats
    r_amplitude: Floats
    t_time_s: Floats
    t_amplitude: Floats


def measure_waves(ecg: Signal, beats_s: Floats, intervals_s: Floats) -> Waves:
    """Finds each wave in the median of nearby beats, where noise is gone, and then in each beat.

    `intervals_s` is the usual interval at each beat. A wave that is not found is NaN.
    """
    rate_hz = ecg.rate_hz
    centres = _at_r_waves(ecg, _samples_at(ecg, beats_s))
    before, after = round(_BEFORE_S * rate_hz), round(_AFTER_S * rate_hz)
    lags_s = np.arange(-before, after + 1) / rate_hz
    smooth = _smooth_between_complexes(ecg, centres)
    found = np.full((len(Waves._fields), len(beats_s)), np.nan)
    for group in neighbourhoods(np.arange(len(beats_s))):
        rows = cut_around(smooth, centres[group], before, after)
        level = rows[:, (lags_s >= -_QRS_HALF_S - 0.01) & (lags_s <= -_QRS_HALF_S + 0.01)].mean(1)
        rows = rows - level[:, None]
        interval_s = float(np.median(intervals_s[group]))
        p_zone = (lags_s > -0.38 * interval_s) & (lags_s < -_QRS_HALF_S + 0.01)
        t_zone = (lags_s > _ST_END_S) & (lags_s < 0.62 * interval_s)
        # The P wave often rides on the last T wave's tail, so its height alone would mislead.
        found[:, group] = (
            *_wave(rows, lags_s, np.flatnonzero(p_zone), "prominences"),
            ecg.values[centres[group]] - level,
            *_wave(rows, lags_s, np.flatnonzero(t_zone), "peak_heights"),
        )
    found[[0, 3]] += ecg.start_s + centres / rate_hz
    return Waves(*found)


def r_wave_gain(recorded: Signal, ecg: Signal, beats_s: Floats) -> float:
    """How much taller the R wave was before filtering, which blunts a narrow one.

    It is read from the median beat, in which noise and hum have cancelled.
    """
    centres = _at_r_waves(ecg, _samples_at(ecg, beats_s))[:: len(beats_s) // _TYPICAL_BEATS + 1]
    crests_s = ecg.start_s + between_samples(fill(ecg.values), centres) / ecg.rate_hz
    before, after = (
        _typical_height(recorded, _samples_at(recorded, crests_s)),
        _typical_height(ecg, centres),
    )
    return max(before / after, 1.0) if before * after > 0 else 1.0


def _typical_height(ecg: Signal, crests: Ints) -> float:
    half, play = round(_QRS_HALF_S * ecg.rate_hz), round(_CREST_PLAY_S * ecg.rate_hz)
    rows = cut_around(ecg.values, crests, half + play, play)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not len(rows):
        return np.nan
    typical = median_row(rows - rows[:, : 2 * play + 1].mean(axis=1, keepdims=True))
    side = np.sign(typical[half + play])
    return float(side * (side * typical[half:]).max())


def is_timed_by_s_waves(ecg: Signal, beats_s: Floats) -> bool:
    centres = _samples_at(ecg, beats_s)
    return len(centres) > 0 and not np.array_equal(centres, _at_r_waves(ecg, centres))


def _samples_at(ecg: Signal, times_s: Floats) -> Ints:
    return np.round((times_s - ecg.start_s) * ecg.rate_hz).astype(int).clip(0, len(ecg.values) - 1)


def _at_r_waves(ecg: Signal, centres: Ints) -> Ints:
    """Beats are timed by the complex's extreme. Where that is the S trough, the R comes before.

    A lead that is merely upside down has next to no crest there.
    """
    half, values = round(_QRS_HALF_S * ecg.rate_hz), fill(ecg.values)
    typical = np.median(
        cut_around(values, centres[:: len(centres) // _TYPICAL_BEATS + 1], half, 0), axis=0
    )
    typical -= typical[0]
    crest = int(typical.argmax())
    if typical[half] > 0 or typical[crest] < -_SMALLEST_R * typical[half]:
        return centres
    near = (centres + crest - half).clip(min=1)
    return (near + cut_around(values, near, 1, 1).argmax(axis=1) - 1).clip(max=len(values) - 1)


def _smooth_between_complexes(ecg: Signal, centres: Ints) -> Floats:
    """The complexes are cut out first, so that smoothing does not smear them into the P wave."""
    reach = round((_QRS_HALF_S - 0.02) * ecg.rate_hz)
    between = blank(ecg, cover(centres - reach, centres + reach + 1, len(ecg.values)))
    smooth = low_pass(with_values(ecg, fill(between.values)), 18, order=2)
    return blank(smooth, np.isnan(ecg.values)).values


def _wave(rows: Floats, lags_s: Floats, zone: Ints, size: str) -> tuple[Floats, Floats]:
    """The lag and height in each row of the zone's crest or trough of the greatest `size`."""
    typical = median_row(np.where(np.isnan(rows[:, zone]), 0, rows[:, zone]))
    extremes = [
        (extent, place, sign)
        for sign in (1, -1)
        for places, facts in [find_peaks(sign * typical, height=-np.inf, prominence=0)]
        for place, extent in zip(places, facts[size], strict=True)
    ]
    if not extremes:
        return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
    _, place, sign = max(extremes)
    near = zone[np.abs(lags_s[zone] - lags_s[zone[place]]) <= _PLAY_S]
    tops = near[(sign * rows[:, near]).argmax(axis=1)]
    heights = rows[np.arange(len(rows)), tops]
    return np.where(np.isnan(heights), np.nan, lags_s[tops]), heights
