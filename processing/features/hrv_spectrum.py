"""Rhythms in the beat intervals."""

from dataclasses import replace

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.definitions import Feature, Group, Values
from processing.features.hrv import REACH_S, beat_feature
from processing.features.spectra import periodograms
from processing.features.windowed import Windowed
from processing.missing_values import ratio
from processing.signals import Floats, Ints, Mask, Signal

_BANDS_HZ = {"vlf": (0.003, 0.04), "lf": (0.04, 0.15), "hf": (0.15, 0.4)}
_BREATHING_HZ = (0.1, 0.4)
_SEGMENT_STARTS = (0, 0.25, 0.5)  # as shares of the window; each segment is half of it
_LEAST_KNOWN_SHARE = 0.8
_TOO_MANY_HOLES = "More than a fifth of the window has no clear beats."


def _interval_curve(cleaned: Cleaned) -> Signal:
    rate = cleaned.curves["heart_rate"]
    return replace(rate, values=60_000 / rate.values.astype(float))


def _is_known(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Mask:
    beats = cleaned.marks["beats"]
    lengths_s = np.diff(beats.times_s, prepend=np.nan)
    known_s = np.where(np.isnan(beats.values["corrected_ms"]), 0, lengths_s)
    # The interval that runs over the window's end is not counted, which matters in short windows.
    covered_s = Windowed.of_marks(beats.times_s, known_s, start_s, end_s).sum + 1
    return np.asarray(covered_s >= _LEAST_KNOWN_SHARE * (end_s - start_s))


def _band_powers(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    intervals, length_s = _interval_curve(cleaned), end_s - start_s
    low_hz, high_hz = np.array(list(_BANDS_HZ.values())).T
    powers = np.full((len(_SEGMENT_STARTS), len(start_s), len(_BANDS_HZ)), np.nan)
    for segment, share in enumerate(_SEGMENT_STARTS):
        first_s = start_s + share * length_s
        for rows, frequencies, density in periodograms(intervals, first_s, first_s + length_s / 2):
            # A bin on the edge of two bands is shared between them.
            centres, half = frequencies[:, None], frequencies[1] / 2
            widths = np.minimum(centres + half, high_hz) - np.maximum(centres - half, low_hz)
            powers[segment, rows] = density @ widths.clip(min=0)
    vlf, lf, hf = np.where(_is_known(cleaned, start_s, end_s), powers.mean(axis=0).T, np.nan)
    return {
        "vlf": vlf,
        "lf": lf,
        "hf": hf,
        "ln_hf": np.log(np.where(hf > 0, hf, np.nan)),
        "total_power": vlf + lf + hf,
        "lf_hf": ratio(lf, hf),
        "lf_nu": 100 * ratio(lf, lf + hf),
        "hf_nu": 100 * ratio(hf, lf + hf),
    }


def _spectrum_shape(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    found = np.full((4, len(start_s)), np.nan)
    for rows, frequencies, density in periodograms(_interval_curve(cleaned), start_s, end_s):
        breathing = _bins(frequencies, *_BREATHING_HZ)
        if len(breathing) < 2:
            continue
        shown = density[:, _bins(frequencies, _BANDS_HZ["vlf"][0], _BANDS_HZ["hf"][1])]
        found[:3, rows] = shown.max(axis=1), shown.mean(axis=1), shown.std(axis=1, ddof=1)
        # The centre of power of the top bin and its neighbours is finer than the bins themselves.
        around = breathing[0] + density[:, breathing].argmax(axis=1)[:, None] + np.arange(-1, 2)
        power = np.take_along_axis(density, around, axis=1)
        peak_hz = ratio((power * frequencies[around]).sum(axis=1), power.sum(axis=1))
        found[3, rows] = 60 * peak_hz.clip(*_BREATHING_HZ)
    found[:, ~_is_known(cleaned, start_s, end_s)] = np.nan
    return dict(zip((feature.name for feature in _SHAPE_FEATURES), found, strict=True))


def _bins(frequencies: Floats, low_hz: float, high_hz: float) -> Ints:
    return np.flatnonzero((frequencies > low_hz - 1e-9) & (frequencies < high_hz + 1e-9))


_WELCH = "Power of the interval curve (Welch, three half-window segments)"
_POWERS = (
    ("vlf", "VLF power", "ms²", f"{_WELCH} from 0.003 to 0.04 Hz.", 300),
    ("lf", "LF power", "ms²", f"{_WELCH} from 0.04 to 0.15 Hz.", 120),
    ("hf", "HF power", "ms²", f"{_WELCH} from 0.15 to 0.4 Hz.", 60),
    ("ln_hf", "Log HF power", "ln ms²", "Natural logarithm of HF power.", 60),
    ("total_power", "Total power", "ms²", f"{_WELCH} from 0.003 to 0.4 Hz.", 120),
    ("lf_hf", "LF/HF", "", "LF power over HF power.", 120),
    ("lf_nu", "Normalised LF", "%", "LF power as a share of LF plus HF.", 120),
    ("hf_nu", "Normalised HF", "%", "HF power as a share of LF plus HF.", 120),
)
_DENSITY = "of the interval curve's periodogram from 0.003 to 0.4 Hz."
_SHAPE = (
    ("nn_spectrum_max", "Interval spectrum maximum", "ms²/Hz", f"Maximum {_DENSITY}", 30),
    ("nn_spectrum_mean", "Interval spectrum mean", "ms²/Hz", f"Mean {_DENSITY}", 30),
    ("nn_spectrum_sd", "Interval spectrum SD", "ms²/Hz", f"SD {_DENSITY}", 30),
)
_BREATHING = Feature(
    "hrv_breathing_rate",
    "Breathing rate from beats",
    "breaths/min",
    "The strongest rhythm in the intervals between 6 and 24 a minute.",
    shortest_window_s=30,
    reach_s=REACH_S,
    shortest_by_name_s=10,
)
_SHAPE_FEATURES = (*(beat_feature(*row) for row in _SHAPE), _BREATHING)

SPECTRAL = (
    Group(
        "hrv_frequency", tuple(beat_feature(*row) for row in _POWERS), _band_powers, _TOO_MANY_HOLES
    ),
    Group("hrv_spectrum", _SHAPE_FEATURES, _spectrum_shape, _TOO_MANY_HOLES),
)
