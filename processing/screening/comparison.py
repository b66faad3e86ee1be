"""Two videos, or two cuts of one: how far their curves differ, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from processing.missing_values import mean
from processing.screening.curves import Grid, Measure
from processing.screening.moments import (
    Moment,
    MomentKind,
    group_differences,
    most_notable,
    significant_spans,
    steadied,
    too_few_to_agree,
    too_few_to_differ,
)
from processing.screening.permutation import differs_from_zero

if TYPE_CHECKING:
    from processing.inference.contrasts import Contrast


def placed(measure: Measure, own: Grid, onto: Grid, start_s: float) -> Measure:
    """On another video's grid, as if it began at `start_s` in that one."""
    columns = np.floor((onto.times_s - start_s) / own.step_s).astype(int)
    inside = (columns >= 0) & (columns < own.count)
    values = np.where(inside, measure.values[:, columns.clip(0, own.count - 1)], np.nan)
    return replace(measure, values=values)


@dataclass(frozen=True, eq=False)
class MeasurePair:
    """One quantity in two videos, of the people who can be compared. Paired rows line up."""

    first: Measure
    second: Measure
    paired: bool

    @classmethod
    def of(cls, first: Measure, second: Measure) -> "MeasurePair":
        """Those who saw both or, if there are more of them, those who saw only one."""
        both, *rows = np.intersect1d(first.people, second.people, return_indices=True)
        if len(both) >= min(len(first.people), len(second.people)) - len(both):
            return cls(first.of(rows[0]), second.of(rows[1]), True)
        first, second = (one.of(~np.isin(one.people, both)) for one in (first, second))
        return cls(first, second, False)

    def contrast(self) -> "Contrast | None":
        """Of each person's mean: the paired t-test, or Welch's."""
        from processing.inference.contrasts import one_sample, welch

        first, second = mean(self.first.values, 1), mean(self.second.values, 1)
        return one_sample(first - second) if self.paired else welch(first, second)

    def too_few(self, measures: int) -> bool:
        sizes = len(self.first.people), len(self.second.people)
        if self.paired:
            return too_few_to_agree(sizes[0], measures)
        return too_few_to_differ(sizes, measures)


def video_differences(
    pairs: Sequence[MeasurePair], grid: Grid, names: tuple[str, str]
) -> list[Moment]:
    """The spans in which the videos differ. Both measures of a pair are on `grid`."""
    found = (most_notable([*_differences(pair, grid, names, len(pairs))]) for pair in pairs)
    return [moment for own in found for moment in own]


def _differences(
    pair: MeasurePair, grid: Grid, names: tuple[str, str], measures: int
) -> Iterator[Moment]:
    first, second = pair.first, pair.second
    if not pair.paired:
        people = np.append(first.people, second.people)
        everyone = replace(first, people=people, values=np.vstack([first.values, second.values]))
        seen = np.repeat(names, [len(first.people), len(second.people)])
        yield from group_differences(everyone, grid, dict(zip(people, seen, strict=True)), measures)
        return
    gaps = steadied(replace(first, values=first.values - second.values), grid)
    p_values, level = measures * differs_from_zero(gaps), mean(gaps)
    for sign in (1, -1):
        own = np.where(sign * level > 0, p_values, 1)
        for columns, start_s, end_s, p_value in significant_spans(own, grid):
            size, ends = abs(float(level[columns].mean())), names[::sign]
            yield Moment(MomentKind.DIFFERENCE, first.name, start_s, end_s, size, p_value, ends)
