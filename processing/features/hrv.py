"""Heart rate and its variability, the same for every kind of signal that gives beats."""

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.definitions import Feature, Group, Values
from processing.features.windowed import Windowed
from processing.missing_values import ratio
from processing.signals import Floats

# Whether a beat is normal depends mostly on five neighbours each side; holes are bridged as far.
REACH_S = 5.0
_SHORTEST_S = 10.0
_LEAST_NORMAL_SHARE = 0.5
_ROUNDING_MS = 1e-6
TOO_FEW_BEATS = "Less than half of the window lies between normal beats."


def normal_intervals(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Windowed:
    """The intervals with both beats inside each window; none where they cover too little of it."""
    beats = cleaned.marks["beats"]
    ending = Windowed.of_marks(beats.times_s, beats.values["interval_ms"], start_s, end_s)
    inside = Windowed(ending.values, np.minimum(ending.first + 1, ending.stop), ending.stop)
    enough = inside.sum >= 1000 * _LEAST_NORMAL_SHARE * (end_s - start_s)
    return Windowed(inside.values, inside.first, np.where(enough, inside.stop, inside.first))


def beat_feature(name: str, label: str, unit: str, definition: str, shortest_s: float) -> Feature:
    return Feature(name, label, unit, definition, shortest_s, REACH_S)


def _rate(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    curve = cleaned.curves["heart_rate"]
    # A window shorter than a sample still has the rate that was last reported.
    rate = Windowed.of_signal(curve, np.minimum(start_s, end_s - 1 / curve.rate_hz), end_s)
    return {
        "heart_rate": rate.mean,
        "heart_rate_slope": rate.slope * curve.rate_hz,
        "heart_rate_range": rate.range,
    }


def _time_domain(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    intervals = normal_intervals(cleaned, start_s, end_s)
    steps = intervals.difference()
    sizes = steps.magnitude()
    over = {
        limit: Windowed(
            np.heaviside(sizes.values - limit - _ROUNDING_MS, 0), steps.first, steps.stop
        )
        for limit in (20, 50)
    }
    return {
        "mean_nn": intervals.mean,
        "median_nn": intervals.median,
        "bpm": 60_000 / intervals.mean,
        "sdnn": intervals.sd,
        "cvnn": 100 * intervals.sd / intervals.mean,
        "mad_nn": _median_deviation(intervals),
        "rmssd": steps.rms,
        "sdsd": steps.sd,
        "sdsd_abs": sizes.sd,
        "nn50": np.where(steps.count > 0, over[50].sum, np.nan),
        "pnn20": 100 * over[20].mean,
        "pnn50": 100 * over[50].mean,
    }


def _median_deviation(intervals: Windowed) -> Floats:
    result = np.full(len(intervals.first), np.nan)
    for rows, block in intervals.blocks():
        result[rows] = Windowed.of_rows(np.abs(block - intervals.median[rows, None])).median
    return result


def _poincare(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    intervals = normal_intervals(cleaned, start_s, end_s)
    steps = intervals.difference()
    sums = Windowed(intervals.values[1:] + intervals.values[:-1], steps.first, steps.stop)
    sd1, sd2 = steps.sd / np.sqrt(2), sums.sd / np.sqrt(2)
    return {"sd1": sd1, "sd2": sd2, "sd1_sd2": ratio(sd1, sd2), "poincare_area": np.pi * sd1 * sd2}


RATE = Group(
    "rate",
    (
        beat_feature("heart_rate", "Heart rate", "bpm", "Mean of the heart-rate curve.", 0),
        beat_feature(
            "heart_rate_slope", "Heart rate slope", "bpm/s", "Slope of the curve's fitted line.", 2
        ),
        beat_feature(
            "heart_rate_range", "Heart rate range", "bpm", "The curve's highest less its lowest.", 2
        ),
    ),
    _rate,
    "No clear beats lie near the window.",
)

_STEPS = "differences between neighbouring normal intervals"
_TIME_DOMAIN = (
    ("mean_nn", "Mean interval", "ms", "Mean interval between normal beats (NN)."),
    ("median_nn", "Median interval", "ms", "Median interval between normal beats."),
    ("bpm", "Beats per minute", "bpm", "60,000 over the mean interval."),
    ("sdnn", "SDNN", "ms", "SD of the normal intervals. It grows with the window's length."),
    ("cvnn", "CVNN", "%", "SDNN as a share of the mean interval."),
    ("mad_nn", "Interval MAD", "ms", "Median distance of the intervals from their median."),
    ("rmssd", "RMSSD", "ms", f"Root mean square of the {_STEPS}."),
    ("sdsd", "SDSD", "ms", f"SD of the {_STEPS}."),
    ("sdsd_abs", "SDSD, unsigned", "ms", f"SD of the absolute {_STEPS}, which is HeartPy's SDSD."),
    ("nn50", "NN50", "count", f"Number of {_STEPS} that exceed 50 ms."),
    ("pnn20", "pNN20", "%", f"Share of the {_STEPS} that exceed 20 ms."),
    ("pnn50", "pNN50", "%", f"Share of the {_STEPS} that exceed 50 ms."),
)
_PLOT = "the plot of each normal interval against the next"
_POINCARE = (
    ("sd1", "SD1", "ms", f"SD across the identity line, in {_PLOT}."),
    ("sd2", "SD2", "ms", f"SD along the identity line, in {_PLOT}."),
    ("sd1_sd2", "SD1/SD2", "", "SD1 over SD2."),
    ("poincare_area", "Poincaré area", "ms²", "Area of the ellipse with half-axes SD1 and SD2."),
)

VARIABILITY = tuple(
    Group(name, tuple(beat_feature(*row, _SHORTEST_S) for row in rows), compute, TOO_FEW_BEATS)
    for name, rows, compute in (
        ("hrv_time", _TIME_DOMAIN, _time_domain),
        ("hrv_poincare", _POINCARE, _poincare),
    )
)
