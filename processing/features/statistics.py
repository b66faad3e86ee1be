"""Features that any kind of signal has: statistics of it, its differences and its spectrum."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.definitions import Feature, Group, Values
from processing.features.spectra import periodograms
from processing.features.windowed import Windowed
from processing.signals import Floats

SPREAD = {
    "mean": "Mean",
    "sd": "SD",
    "variance": "Variance",
    "min": "Minimum",
    "max": "Maximum",
    "range": "Range",
    "median": "Median",
}
SIZE = {
    "rms": "Root mean square",
    "mean_abs": "Mean absolute value",
    "peak": "Largest absolute value",
    "mean_deviation": "Mean absolute deviation",
}
# Prefix: what is described, in a label and in a definition, and its unit.
SERIES = {
    "": ("", "the cleaned signal", "{unit}"),
    "diff1_": (" of first difference", "the change between samples, per second", "{unit}/s"),
    "diff2_": (" of second difference", "the change in that change, per second", "{unit}/s²"),
    "spectrum_": (" of spectrum", "the window's periodogram (Hann taper)", "{unit}²/Hz"),
}
_IN_TIME = ("", "diff1_", "diff2_")
# The slowest smoothing that a cleaner applies to the signal itself has died away by then.
_FILTER_REACH_S = 2.0


def _define(prefix: str, statistics: dict[str, str]) -> tuple[Feature, ...]:
    of_what, series, unit = SERIES[prefix]
    return tuple(
        Feature(
            prefix + name,
            label + of_what,
            f"({unit})²" if name == "variance" else unit,
            f"{label} of {series}.",
            reach_s=_FILTER_REACH_S,
        )
        for name, label in statistics.items()
    )


def _series(prefix: str, cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Windowed:
    series = Windowed.of_signal(cleaned.signal, start_s, end_s)
    for _ in range(_IN_TIME.index(prefix)):
        series = series.difference(cleaned.signal.rate_hz)
    return series


def _spread(prefix: str, cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    series = _series(prefix, cleaned, start_s, end_s)
    return {prefix + name: getattr(series, name) for name in SPREAD}


def _size(prefix: str, cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    series = _series(prefix, cleaned, start_s, end_s)
    magnitude = series.magnitude()
    found = (series.rms, magnitude.mean, magnitude.max, series.mean_deviation)
    return dict(zip(_names([prefix], SIZE), found, strict=True))


def _spectrum(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    result = np.full((len(SPREAD), len(start_s)), np.nan)
    for rows, _, density in periodograms(cleaned.signal, start_s, end_s):
        spectra = Windowed.of_rows(density)
        result[:, rows] = [getattr(spectra, name) for name in SPREAD]
    return dict(zip(_names(["spectrum_"], SPREAD), result, strict=True))


def _names(prefixes: Iterable[str], statistics: Iterable[str]) -> tuple[str, ...]:
    return tuple(prefix + name for prefix in prefixes for name in statistics)


GROUPS = (
    *(Group(f"{p}spread", _define(p, SPREAD), partial(_spread, p)) for p in _IN_TIME),
    *(Group(f"{p}size", _define(p, SIZE), partial(_size, p)) for p in _IN_TIME),
    Group("spectrum", _define("spectrum_", SPREAD), _spectrum),
)

SETS = {
    "statistics": _names(_IN_TIME, ("mean", "sd", "min", "max", "median", "range")),
    "fusion-statistics": _names(SERIES, SPREAD),
    "corrnet-statistics": _names(_IN_TIME, ("mean", "sd", *SIZE)),
}
