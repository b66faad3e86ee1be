"""Chooses beats among candidates, weighing each one's own evidence against the rhythm around it."""

import math

import numpy as np
from scipy import ndimage

from processing.signals import Floats, Ints

LONGEST_INTERVAL_S = 2.5
_USUAL_INTERVAL_S = 0.8
_RHYTHM_BEATS = 31
_LEVEL_BEATS = 15
# Costs are log odds, like the evidence: per unit of log(interval / usual interval), and at most.
_STRAY_COST = 4.0
_PAUSE_COST = 4.0
_LOOSE_SCATTER = 0.2  # where intervals typically stray this far, the rhythm counts half


def running_median(values: Floats, size: int = _LEVEL_BEATS) -> Floats:
    if len(values) <= size:
        return np.full(len(values), np.median(values) if len(values) else np.nan)
    return ndimage.median_filter(values, size, mode="mirror")


def relative_to_beats(times_s: Floats, sizes: Floats, beats: Ints) -> Floats:
    """Each candidate's size as a share of the usual size of the beats around it."""
    return sizes / np.interp(times_s, times_s[beats], running_median(sizes[beats]))


def relative_to_rivals(times_s: Floats, sizes: Floats, reach_s: float) -> Floats:
    """Each candidate's size as a share of the largest within reach, itself included."""
    bounds = np.searchsorted(times_s, [times_s - reach_s, times_s + reach_s]).T
    return sizes / np.maximum.reduceat(np.append(sizes, 0), bounds.ravel())[::2]


def obvious_beats(times_s: Floats, sizes: Floats) -> Ints:
    """A first guess: candidates that stand out, at half the size of the largest or more."""
    largest = np.flatnonzero(relative_to_rivals(times_s, sizes, 1.0) == 1)
    stands_out = relative_to_rivals(times_s, sizes, 0.28) == 1
    return np.flatnonzero(stands_out & (relative_to_beats(times_s, sizes, largest) > 0.5))


def echoes(times_s: Floats, sizes: Floats, beats: Ints, within_s: float) -> Ints:
    """Supposed beats that are weaker second waves of the beat before, such as tall T waves.

    They give themselves away by coming after nearly every true beat, sooner than early beats do.
    """
    size = sizes[beats]
    weaker = size < 0.85 * np.minimum(np.roll(size, 1), np.roll(size, -1))
    suspect = weaker & (np.diff(times_s[beats], prepend=-np.inf) < within_s)
    share = ndimage.uniform_filter1d(suspect.astype(float), 2 * _RHYTHM_BEATS)
    return beats[suspect & (share > 0.38)]


def likeliest_beats(times_s: Floats, evidence: Floats, guess: Ints, refractory_s: float) -> Ints:
    """The candidates whose evidence, less the cost of early and late beats, has the largest sum.

    Clear beats are kept whatever the rhythm, so arrhythmias survive. The rhythm, which is taken
    from the earlier `guess`, settles doubt, and counts for more where it is steady.
    """
    usual_s, scatter = _local_rhythm(times_s, times_s[guess])
    evidence = evidence * (1 + scatter / _LOOSE_SCATTER)
    # Below this a candidate cannot repay its place even by filling a pause.
    hopeful = np.flatnonzero(evidence > -_PAUSE_COST)
    times, gains, usuals = (each[hopeful].tolist() for each in (times_s, evidence, usual_s))
    return hopeful[_best_path(times, gains, usuals, refractory_s)]


def _local_rhythm(times_s: Floats, beats_s: Floats) -> tuple[Floats, Floats]:
    intervals = np.diff(beats_s)
    possible = intervals < LONGEST_INTERVAL_S
    if not possible.any():
        return np.full(len(times_s), _USUAL_INTERVAL_S), np.zeros(len(times_s))
    ends_s, intervals = beats_s[1:][possible], intervals[possible]
    usual = running_median(intervals, _RHYTHM_BEATS)
    scatter = running_median(np.abs(np.log(intervals / usual)), _RHYTHM_BEATS)
    return np.interp(times_s, ends_s, usual), np.interp(times_s, ends_s, scatter)


def _best_path(
    times: list[float], gains: list[float], usuals: list[float], refractory_s: float
) -> list[int]:
    """Dynamic programming. Beats a full pause back all cost the same, so one stands for all."""
    pause = math.exp(_PAUSE_COST / _STRAY_COST)
    totals: list[float] = []
    previous: list[int] = []
    first_near, far_total, far_best = 0, -_PAUSE_COST, -1
    for index, (time, gain, usual) in enumerate(zip(times, gains, usuals, strict=True)):
        while time - times[first_near] > pause * usual:
            if totals[first_near] - _PAUSE_COST > far_total:
                far_total, far_best = totals[first_near] - _PAUSE_COST, first_near
            first_near += 1
        # A beat within one interval of the start has missed nothing.
        total, best = (0.0, -1) if time < usual else (far_total, far_best)
        earlier = index - 1
        while earlier >= first_near:
            if totals[earlier] > total and (interval := time - times[earlier]) >= refractory_s:
                through = totals[earlier] - _STRAY_COST * abs(math.log(interval / usual))
                if through > total:
                    total, best = through, earlier
            earlier -= 1
        totals.append(total + gain)
        previous.append(best)

    path = []
    index = int(np.argmax(totals)) if totals else -1
    while index >= 0:
        path.append(index)
        index = previous[index]
    return path[::-1]
