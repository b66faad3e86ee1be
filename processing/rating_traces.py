"""How long each sample of a rating trace counts, for labels and for charts alike."""

import numpy as np

from processing.signals import Floats
from processing.study import Rating

_GAP_INTERVALS = 2.5
_SHORTEST_GAP_S = 1.0
_ROUNDING_S = 1e-6


def usual_interval_s(times_s: Floats) -> float:
    return float(np.median(np.diff(times_s))) if len(times_s) > 1 else 0.0


def held_s(times_s: Floats) -> Floats:
    """A sample speaks until the next one. Before a gap, and at the end, for the usual interval."""
    intervals, usual_s = np.diff(times_s), usual_interval_s(times_s)
    gaps = intervals > max(_GAP_INTERVALS * usual_s, _SHORTEST_GAP_S)
    return np.append(np.where(gaps, usual_s, intervals), usual_s)


def sampled(rating: Rating, times_s: Floats) -> Floats:
    """The rating in force at each time. Before it starts, after it stops and in gaps, NaN."""
    if rating.times_s is None:
        return np.full(len(times_s), rating.values[0])
    latest = np.searchsorted(rating.times_s, times_s + _ROUNDING_S) - 1
    fresh = times_s - rating.times_s[latest] <= held_s(rating.times_s)[latest] + _ROUNDING_S
    return np.where((latest >= 0) & fresh, rating.values[latest], np.nan)
