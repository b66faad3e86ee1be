"""Eyes: pupil size with blinks repaired, saccades from gaze, and blinks from the EOG."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import find_peaks

from processing.cleaning.cleaned import Cleaned, Marks, curve
from processing.cleaning.faults import drop_stuck, remove_hum, robust_sd
from processing.cleaning.filters import band_pass, decimate, envelope, low_pass, sample_at
from processing.cleaning.gaps import blank, bridge, fill, runs, widen, with_values
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal

_BLINK_S = (0.05, 0.5)
_BLINK_MARGIN_S = 0.06  # the lid hides part of the pupil just before and after
_PUPIL_MM = (1.0, 10.0)
_FASTEST_PUPIL = 4.0  # diameters a second
_PUPIL_RATE_HZ, _PUPIL_SMOOTHING_HZ = 30.0, 4.0

_GAZE_RATE_HZ, _GAZE_SMOOTHING_HZ = 250.0, 40.0
_SLOWEST_FOR_SACCADES_HZ = 25.0
_SACCADE_SDS = 6.0
_SLOWEST_SACCADE_DEG_S = 30.0
_SACCADE_S = (0.01, 0.2)
_ONE_AXIS = "The other axis is missing, so gaze gives no speeds or distances."

_EOG_RATE_HZ = 100.0
_EOG_BAND_HZ = (0.1, 20.0)
_SMALLEST_BLINK_UV, _BLINK_SDS = 100.0, 3.0
_ACTIVITY_S = 0.5


def clean_pupil(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    low, high = _PUPIL_MM if signal.unit == Kind.PUPIL.unit else (0, np.inf)
    lost = ~((signal.values > low) & (signal.values < high))
    if lost.all():
        return Cleaned.unusable(signal, "No reading is a possible pupil size.")
    size = blank(signal, lost).values
    step = np.abs(np.diff(size, prepend=size[0]))
    fastest = max(_FASTEST_PUPIL * np.nanmedian(size) / signal.rate_hz, 10 * robust_sd(step))
    doubtful = widen(lost | (step > fastest), round(_BLINK_MARGIN_S * signal.rate_hz))
    repaired = bridge(blank(signal, doubtful), _BLINK_S[1] + 4 * _BLINK_MARGIN_S)
    level = low_pass(decimate(repaired, _PUPIL_RATE_HZ), _PUPIL_SMOOTHING_HZ)

    firsts, stops = runs(lost)
    duration_s = (stops - firsts) / signal.rate_hz
    brief = (duration_s >= _BLINK_S[0]) & (duration_s <= _BLINK_S[1])
    blinks = Marks(
        signal.start_s + firsts[brief] / signal.rate_hz, {"duration_s": duration_s[brief]}
    )
    return Cleaned(level, {"level": curve("Pupil size", signal.unit, level)}, {"blinks": blinks})


def clean_gaze(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    """The companion is the other axis. A movement that touches a blink is not a saccade."""
    own, *others = (
        low_pass(decimate(axis, _GAZE_RATE_HZ), _GAZE_SMOOTHING_HZ, order=2)
        for axis in (signal, *companions)
    )
    position = np.array([own.values, *(sample_at(other, own.times_s) for other in others)])
    velocity = np.diff(position, prepend=position[:, :1]) * own.rate_hz
    speed = np.linalg.norm(velocity, axis=0)
    marks = {}
    if own.rate_hz >= _SLOWEST_FOR_SACCADES_HZ:
        limit = _SACCADE_SDS * float(np.linalg.norm([robust_sd(axis) for axis in velocity]))
        if signal.unit.startswith(("deg", "°")):
            limit = max(limit, _SLOWEST_SACCADE_DEG_S)
        marks["saccades"] = _saccades(own, position, speed, speed > limit)
    curves = {"speed": curve("Gaze speed", f"{signal.unit}/s", own, speed)}
    return Cleaned(bridge(own, _BLINK_S[1]), curves, marks, doubt="" if others else _ONE_AXIS)


def _saccades(like: Signal, position: Floats, speed: Floats, fast: Mask) -> Marks:
    firsts, stops = runs(fast)
    duration_s = (stops - firsts) / like.rate_hz
    seen = np.append(~np.isnan(speed), False)
    kept = seen[firsts - 1] & seen[stops]
    kept &= (duration_s >= _SACCADE_S[0]) & (duration_s <= _SACCADE_S[1])
    firsts, stops = firsts[kept], stops[kept]
    values = {
        "amplitude": np.linalg.norm(position[:, stops] - position[:, firsts - 1], axis=0),
        "peak_velocity": np.array([speed[a:b].max() for a, b in zip(firsts, stops, strict=True)]),
    }
    return Marks(like.start_s + (firsts - 1) / like.rate_hz, values)


def clean_eog(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    signal, flags = drop_stuck(signal, 2.0)
    cleaned = band_pass(remove_hum(decimate(signal, _EOG_RATE_HZ)), *_EOG_BAND_HZ, order=2)
    values = np.nan_to_num(fill(cleaned.values))
    # Blinks are the largest swings, and point whichever way the electrodes were wired.
    upright = values if np.sum(values**3) >= 0 else -values
    smallest = _BLINK_SDS * robust_sd(cleaned.values)
    if signal.unit == Kind.EOG.unit:
        smallest = max(smallest, _SMALLEST_BLINK_UV)
    peaks, found = find_peaks(
        upright,
        prominence=smallest,
        width=tuple(seconds * cleaned.rate_hz for seconds in _BLINK_S),
        wlen=max(2 * _BLINK_S[1] * cleaned.rate_hz, 3),
    )
    blinks = Marks(cleaned.times_s[peaks], {"duration_s": found["widths"] / cleaned.rate_hz})
    speed = with_values(cleaned, np.diff(cleaned.values, prepend=np.nan) * cleaned.rate_hz)
    activity = curve("Eye activity", f"{signal.unit}/s", envelope(speed, _ACTIVITY_S))
    return Cleaned(cleaned, {"activity": activity}, {"blinks": blinks}, flags)
