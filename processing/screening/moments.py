"""The moments of a video: peaks, turning points, and spans of agreement or difference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from processing.cleaning.gaps import runs
from processing.missing_values import mean
from processing.screening.curves import (
    Grid,
    Measure,
    Source,
    advanced,
    group_band,
    smoothed,
    thinned,
)
from processing.screening.permutation import differs_from_zero, groups_differ
from processing.signals import Floats, Ints

ALPHA = 0.05
FEWEST_PEOPLE = 3
_TENTATIVE_P = 0.5  # above this, noise alone usually holds a larger one
_TENTATIVE_SIZE = 0.4  # of the largest of its kind
_AGREEING_SHARE = 0.75
_SHORTEST_SPAN_S = 1.0
_SPAN_STEPS = 600
_SMOOTHING_S = 0.3
_TURN_REACH_S, _PEAK_REACH_S = 1.5, 4.0
_LONG_S = 100
_LESSER_FLANK = 0.5  # of a peak's height
_SMALLEST_MOVE = 0.03  # of the scale
_ONSET_SLOPE = 0.25  # of a move's steepest


class MomentKind(StrEnum):
    PEAK = "peak"
    EXTREME = "extreme"  # the furthest that the curve gets from its start
    TURN = "turn"
    AGREEMENT = "agreement"
    DIFFERENCE = "difference"


_MOST = dict.fromkeys(MomentKind, 6) | {MomentKind.AGREEMENT: 3}  # for each measure


@dataclass(frozen=True)
class Moment:
    """`size` is signed: a peak's height over its flanks, an extreme's over the mean, a turn's
    change, or the share of people above (or below) neutral. For a difference it is the gap
    between the two `groups`.
    """

    kind: MomentKind
    measure: str
    start_s: float
    end_s: float
    size: float
    p_value: float  # corrected over all times and measures that this kind was sought in
    groups: tuple[str, ...] = ()  # the highest, then the lowest

    @property
    def significant(self) -> bool:
        return self.p_value <= ALPHA


def find_moments(
    measures: Sequence[Measure],
    grid: Grid,
    groups: Mapping[str, str] | None = None,
    fewest: int = FEWEST_PEOPLE,
) -> list[Moment]:
    """In time order. `groups` names each person's group.

    Spans are given only where significant. A peak or turn is also given if it passes an
    uncorrected test and has a corrected p of at most a half: a small study could show no other.
    """
    fewest = max(fewest, FEWEST_PEOPLE)
    rated = [measure for measure in measures if measure.source is Source.TRACE]
    compared = rated + [measure for measure in measures if measure.source is Source.BODY]
    found: list[Moment] = []
    for measure in rated:
        level = smoothed(measure.values, grid.steps(_SMOOTHING_S))
        points = _apart(
            [*_peaks(measure, level, grid, fewest), *_turns(measure, level, grid, fewest)]
        )
        points += _extreme(measure, level, grid, fewest, points)
        points = [replace(one, p_value=one.p_value * len(rated)) for one in points]
        points = [one for one in points if one.p_value <= _TENTATIVE_P]
        found += most_notable([*points, *_agreements(measure, grid, fewest, len(rated))])
    for measure in compared if groups else ():
        found += most_notable(list(group_differences(measure, grid, groups or {}, len(compared))))
    return sorted(found, key=lambda moment: moment.start_s)


def too_few_to_agree(people: int, measures: int) -> bool:
    """Whether even people who all did the very same would fail the test."""
    return people < FEWEST_PEOPLE or measures * differs_from_zero(np.ones((people, 1)))[0] > ALPHA


def too_few_to_differ(sizes: Sequence[int], measures: int) -> bool:
    """Whether even groups that lay wholly apart would fail the test."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    if sum(size > 1 for size in sizes) < 2:
        return True
    return bool(measures * groups_differ(groups[:, None].astype(float), groups)[0] > ALPHA)


def most_notable(moments: list[Moment]) -> list[Moment]:
    moments.sort(key=lambda m: (not m.significant, m.start_s - m.end_s, -abs(m.size)))
    kept = []
    for kind, most in _MOST.items():
        own = [moment for moment in moments if moment.kind is kind]
        least = _TENTATIVE_SIZE * max((abs(moment.size) for moment in own), default=0)
        kept += [moment for moment in own if moment.significant or abs(moment.size) >= least][:most]
    return kept


def _apart(points: list[Moment]) -> list[Moment]:
    """The fall from a peak, or the dip before a rise, is the same moment: keeps the larger."""
    kept: list[Moment] = []
    for point in sorted(points, key=lambda moment: -abs(moment.size)):
        others = (other for other in kept if other.size * point.size < 0)
        if all(abs(other.start_s - point.start_s) > _TURN_REACH_S for other in others):
            kept.append(point)
    return kept


def _reaches(seconds: float, grid: Grid) -> list[int]:
    """One for sudden moments and, in a longer video, one for those that build slowly."""
    slow = [seconds * 4 * max(grid.duration_s / 300, 1) ** 0.5] * (grid.duration_s > _LONG_S)
    return [grid.steps(reach_s) for reach_s in (seconds, *slow)]


def _standing_out(
    measure: Measure,
    contrasts: Sequence[Floats],
    heights: Sequence[Floats],
    reaches: list[int],
    grid: Grid,
    fewest: int,
) -> list[tuple[int, int, float, float]]:
    """Where people's contrast is clearly not zero, and the height is the most extreme in reach.

    Gives the column, reach, mean and p-value. What a short reach finds, a long one does not repeat.
    """
    from scipy.ndimage import maximum_filter1d

    scale, found = measure.scale, list[tuple[int, int, float, float]]()
    whole = scale.high - scale.low if scale else 4 * np.nanstd(measure.values)
    tests = _tested(contrasts, grid)
    for contrast, height, reach, p_values in zip(contrasts, heights, reaches, tests, strict=True):
        band = group_band(contrast)
        clear = (band.people >= fewest) & (band.low * band.high > 0)
        for sign in (1, -1):
            signed = np.nan_to_num(sign * height, nan=-np.inf, neginf=-np.inf).round(9)
            extreme = signed == maximum_filter1d(signed, 2 * reach + 1)
            large = (sign * band.mean > _SMALLEST_MOVE * whole) & np.isfinite(height)
            for column in runs(extreme & clear & large)[0].tolist():
                if all(abs(column - at) > reach or sign * size < 0 for at, _, size, _ in found):
                    found.append((column, reach, float(band.mean[column]), float(p_values[column])))
    return found


def _tested(contrasts: Sequence[Floats], grid: Grid) -> Floats:
    """A p-value for each column of each. Columns that were smoothed together share one test."""
    blocks = max(grid.count // grid.steps(_SMOOTHING_S), 1)
    p_values = differs_from_zero(np.hstack([thinned(one, blocks) for one in contrasts]))
    sizes = np.diff(np.arange(blocks + 1) * grid.count // blocks)
    return p_values.reshape(len(contrasts), blocks).repeat(sizes, axis=1)


def _peaks(measure: Measure, level: Floats, grid: Grid, fewest: int) -> Iterator[Moment]:
    reaches, height = _reaches(_PEAK_REACH_S, grid), mean(level)
    contrasts = [level - (advanced(level, by) + advanced(level, -by)) / 2 for by in reaches]
    found = _standing_out(measure, contrasts, [height] * len(reaches), reaches, grid, fewest)
    for column, reach, size, p_value in found:
        # The foot of a cliff is no dip, and its brink no peak.
        flanks = height[column] - height[[column - reach, column + reach]]
        if (flanks / size).min() > _LESSER_FLANK:
            time_s = float(grid.times_s[column])
            yield Moment(MomentKind.PEAK, measure.name, time_s, time_s, size, p_value)


def _extreme(
    measure: Measure, level: Floats, grid: Grid, fewest: int, known: list[Moment]
) -> list[Moment]:
    """For a climax that is a plateau or the very end, which has no flanks to make it a peak."""
    contrast = level - mean(level, 1)[:, None]
    height = np.where(np.isfinite(level).sum(axis=0) >= fewest, mean(level), np.nan)
    found = _standing_out(measure, [contrast], [height], [grid.count], grid, fewest)
    start = height[np.isfinite(height).argmax()]
    peaks_s = np.array([moment.start_s for moment in known if moment.kind is MomentKind.PEAK])
    for column, _, size, p_value in found:
        time_s = float(grid.times_s[column])
        furthest = abs(height[column] - start) >= np.nanmax(np.abs(height - start)) - 1e-6
        if furthest and (np.abs(peaks_s - time_s) > _PEAK_REACH_S).all():
            return [Moment(MomentKind.EXTREME, measure.name, time_s, time_s, size, p_value)]
    return []


def _turns(measure: Measure, level: Floats, grid: Grid, fewest: int) -> Iterator[Moment]:
    """Each is found where it is steepest, and dated back to where it sets off."""
    reaches, slopes = _reaches(_TURN_REACH_S, grid), mean(np.diff(level, prepend=np.nan))
    contrasts = [advanced(level, by) - advanced(level, -by) for by in reaches]
    heights, apart = [mean(contrast) for contrast in contrasts], [2 * by for by in reaches]
    found = _standing_out(measure, contrasts, heights, apart, grid, fewest)
    for column, width, size, p_value in found:
        speed = np.nan_to_num(np.sign(size) * smoothed(slopes, width // 16))
        near = column - width // 2
        steepest, first = near + int(speed[near : near + width].argmax()), max(near - width, 0)
        slow = np.flatnonzero(speed[first:steepest] < _ONSET_SLOPE * speed[steepest])
        time_s = float(grid.times_s[first + slow.max(initial=0)])
        yield Moment(MomentKind.TURN, measure.name, time_s, time_s, size, p_value)


def steadied(measure: Measure, grid: Grid) -> Floats:
    """So that one person's twitch does not cut a span in two."""
    return thinned(smoothed(measure.values, grid.steps(_SHORTEST_SPAN_S)), _SPAN_STEPS).round(9)


def significant_spans(p_values: Floats, grid: Grid) -> Iterator[tuple[slice, float, float, float]]:
    """Columns, start, end and the largest p-value, which so holds for every time in the span."""
    edges_s = np.arange(len(p_values) + 1) * grid.count // len(p_values) * grid.step_s
    for first, stop in zip(*runs(p_values <= ALPHA), strict=True):
        start_s, end_s = float(edges_s[first]), float(edges_s[stop])
        if end_s - start_s >= _SHORTEST_SPAN_S:
            yield slice(first, stop), start_s, end_s, float(p_values[first:stop].max())


def _agreements(measure: Measure, grid: Grid, fewest: int, measures: int) -> Iterator[Moment]:
    sides = replace(measure, values=steadied(measure, grid)).sides()
    if sides is None:
        return
    p_values, people = measures * differs_from_zero(sides), np.isfinite(sides).sum(axis=0)
    for side in (1, -1):
        share = (sides == side).sum(axis=0) / np.maximum(people, 1)
        agreed = np.where((share >= _AGREEING_SHARE) & (people >= fewest), p_values, 1)
        for columns, start_s, end_s, p_value in significant_spans(agreed, grid):
            size = side * float(share[columns].mean())
            yield Moment(MomentKind.AGREEMENT, measure.name, start_s, end_s, size, p_value)


def group_differences(
    measure: Measure, grid: Grid, groups: Mapping[str, str], measures: int
) -> Iterator[Moment]:
    measure = measure.of(np.isin(measure.people, list(groups)))
    numbers: Ints
    names, numbers = np.unique([groups[person] for person in measure.people], return_inverse=True)
    if len(names) < 2:
        return
    values = steadied(measure, grid)
    for columns, start_s, end_s, p_value in significant_spans(
        measures * groups_differ(values, numbers), grid
    ):
        means = np.array([mean(mean(values[numbers == n, columns], 1)) for n in range(len(names))])
        high, low = np.nanargmax(means), np.nanargmin(means)
        size, ends = float(means[high] - means[low]), (str(names[high]), str(names[low]))
        yield Moment(MomentKind.DIFFERENCE, measure.name, start_s, end_s, size, p_value, ends)
