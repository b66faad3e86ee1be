"""From beats to normal intervals: a reviewer's edits, then extra, early and missed beats."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from processing.cleaning.cleaned import Marks, curve
from processing.cleaning.gaps import blank, with_values, within
from processing.cleaning.rhythm import LONGEST_INTERVAL_S, running_median
from processing.signals import Edits, Floats, Mask, Signal

CURVE_RATE_HZ = 4.0
SHORTEST_INTERVAL_S = 0.25
_SAME_BEAT_S = 0.1
_BRIDGED_S = 5.0
_LONGEST_RUN = 4  # of early beats
_NEIGHBOURS = 11
_SPREAD_BEATS = 91
_TOLERANCE_SPREADS = 4.0
_TOLERANCE_LIMITS = (0.1, 0.25)  # as shares of the usual interval


@dataclass(frozen=True, eq=False)
class BeatSeries:
    """Each beat with the interval that ends at it.

    `normal_s` is NaN unless the interval was measured between two normal beats, so the difference
    of two neighbours is a true successive difference or NaN. `corrected_s` adds estimates around
    early and missed beats: good for rates and spectra, but too smooth for variability.
    """

    times_s: Floats
    normal_s: Floats
    corrected_s: Floats

    @property
    def is_normal(self) -> Mask:
        measured = ~np.isnan(self.normal_s)
        return measured | np.append(measured[1:], False)

    def confidence(self, like: Signal) -> Signal:
        """1 during a normal interval, a half during a corrected one, and otherwise 0."""
        worth = np.mean(~np.isnan([self.normal_s, self.corrected_s]), axis=0)
        # The part intervals at the two ends count like their neighbours.
        during = np.searchsorted(self.times_s, like.times_s).clip(1, len(worth) - 1)
        return curve("Confidence", "", like, worth[during])

    def marks(self, **values: Floats) -> Marks:
        intervals = {"interval_ms": 1000 * self.normal_s, "corrected_ms": 1000 * self.corrected_s}
        return Marks(self.times_s, {"normal": self.is_normal, **intervals, **values})


def apply_edits(beats_s: Floats, edits: Edits) -> Floats:
    """An added beat takes the place of a detected one at the same spot."""
    added_s = np.unique(np.array(edits.added_beats_s, float))
    kept = ~is_near(beats_s, np.array(edits.removed_beats_s, float)) & ~is_near(beats_s, added_s)
    return np.union1d(beats_s[kept], added_s)


def is_near(beats_s: Floats, moments_s: Floats) -> Mask:
    bounds = np.searchsorted(np.sort(moments_s), [beats_s - _SAME_BEAT_S, beats_s + _SAME_BEAT_S])
    return np.asarray(bounds[1] > bounds[0])


def extra_beats(beats_s: Floats) -> Mask:
    """Beats that split one usual interval in two, between two other usual intervals."""
    intervals = np.diff(beats_s, prepend=np.nan)
    usual, tolerance = _expectation(intervals)
    following = _next(intervals)
    misfit = np.nan_to_num(np.abs(intervals + following - usual), nan=np.inf)
    around = np.abs(np.array([_previous(intervals), _next(following)]) - usual)
    return np.asarray((misfit < tolerance) & (around < 2 * tolerance).all(axis=0))


def judge_intervals(times_s: Floats, intervals_s: Floats, trusted: Mask) -> BeatSeries:
    """`intervals_s` is NaN across gaps. `trusted` beats have a normal shape and a quiet sensor."""
    usual, tolerance = _expectation(intervals_s)
    following = _next(intervals_s)
    early = _early(intervals_s, usual, tolerance)
    late = intervals_s > np.maximum(1.3 * usual, usual + 2.5 * tolerance)
    late &= (intervals_s > 1.6 * usual) | ~(
        intervals_s < np.fmax(_previous(intervals_s), following) + 2 * tolerance
    )
    possible = (intervals_s >= SHORTEST_INTERVAL_S) & (intervals_s <= LONGEST_INTERVAL_S)
    sound = trusted & ~early
    normal = possible & ~late & sound & np.roll(sound, 1)
    normal_s = np.where(normal, intervals_s, np.nan)

    corrected_s = normal_s.copy()
    shared = intervals_s / np.round(intervals_s / usual).clip(2, 3)
    missed = late & sound & np.roll(sound, 1) & (np.abs(shared - usual) < tolerance)
    corrected_s[missed] = shared[missed]
    evened = (intervals_s + following) / 2
    lone = np.flatnonzero(
        ~sound & np.roll(sound, 1) & np.roll(sound, -1) & (np.abs(evened - usual) < tolerance)
    )
    corrected_s[lone] = corrected_s[lone + 1] = evened[lone]
    return BeatSeries(times_s, normal_s, corrected_s)


def heart_rate_curve(series: BeatSeries, like: Signal) -> Signal:
    """A cubic spline through the corrected intervals, each at the beat that ends it."""
    known = ~np.isnan(series.corrected_s)
    intervals = np.interp(series.times_s, series.times_s[known], series.corrected_s[known])
    result = beat_curve("Heart rate", "bpm", series.times_s[known], intervals[known], like)
    times_s = result.times_s.clip(series.times_s[0], series.times_s[-1])
    # Straight lines lose a quarter of the power at the breathing rate; a spline can overshoot.
    smooth = CubicSpline(series.times_s, intervals)(times_s)
    return with_values(result, 60 / smooth.clip(0.93 * result.values, 1.07 * result.values))


def beat_curve(label: str, unit: str, times_s: Floats, values: Floats, like: Signal) -> Signal:
    """Straight lines between values at beats, over the span of `like`. Long holes stay missing."""
    grid = with_values(like, np.empty(int(np.ceil(like.duration_s * CURVE_RATE_HZ))), CURVE_RATE_HZ)
    result = curve(label, unit, grid, np.interp(grid.times_s, times_s, values))
    edges_s = np.concatenate([[like.start_s], times_s, [like.end_s]])
    holes = np.flatnonzero(np.diff(edges_s) > _BRIDGED_S)
    return blank(result, within(result, zip(edges_s[holes], edges_s[holes + 1], strict=True)))


def _early(intervals_s: Floats, usual: Floats, tolerance: Floats) -> Mask:
    """Breathing and startle also shorten intervals a lot, but gradually. These come abruptly."""
    previous, following = _previous(intervals_s), _next(intervals_s)
    early = intervals_s < np.minimum(usual, np.minimum(previous, following)) - tolerance
    early |= intervals_s < 0.6 * usual
    # Where early beats are many there is no usual interval, so neighbours decide.
    early |= intervals_s < 0.7 * np.minimum(previous, np.fmax(_previous(previous), following))
    for _ in range(_LONGEST_RUN - 1):
        early |= np.roll(early, 1) & (intervals_s < 1.1 * previous)
    return np.asarray(early)


def _expectation(intervals_s: Floats) -> tuple[Floats, Floats]:
    """The usual interval, and how far from it this person's own variability reaches."""
    known = np.flatnonzero(intervals_s <= LONGEST_INTERVAL_S)
    if not len(known):
        return np.full(len(intervals_s), np.nan), np.full(len(intervals_s), np.nan)
    usual = running_median(intervals_s[known], _NEIGHBOURS)
    spread = running_median(np.abs(intervals_s[known] / usual - 1), _SPREAD_BEATS)
    tolerance = usual * (_TOLERANCE_SPREADS * spread).clip(*_TOLERANCE_LIMITS)
    every = np.arange(len(intervals_s))
    return np.interp(every, known, usual), np.interp(every, known, tolerance)


def _previous(values: Floats) -> Floats:
    return np.append(np.nan, values)[:-1]


def _next(values: Floats) -> Floats:
    return np.append(values, np.nan)[1:]
