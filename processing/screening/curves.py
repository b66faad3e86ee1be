"""People's traces on one time grid, and the group's curve through them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from processing.missing_values import known, mean, ratio
from processing.signals import Floats, Ints, Mask, Span, Texts
from processing.study import Scale
from processing.wording import capitalised

_FINEST_STEP_S = 0.1
_MOST_STEPS = 7200
_NEUTRAL_ZONE = 1 / 32  # of the scale, either side: a quarter of a point on 1-9


@dataclass(frozen=True)
class Grid:
    """Equal steps from a video's start to its end."""

    duration_s: float

    @property
    def count(self) -> int:
        return min(max(round(self.duration_s / _FINEST_STEP_S), 2), _MOST_STEPS)

    @property
    def step_s(self) -> float:
        return self.duration_s / self.count

    @property
    def times_s(self) -> Floats:
        """The middle of each step."""
        return (np.arange(self.count) + 0.5) * self.step_s

    def steps(self, seconds: float) -> int:
        return max(round(seconds / self.step_s), 1)

    def columns(self, span_s: Span) -> slice:
        """The steps that a span touches."""
        first, stop = np.clip(np.array(span_s) / self.step_s, 0, self.count)
        return slice(int(first + 1e-6), int(np.ceil(stop - 1e-6)))


class Source(StrEnum):
    TRACE = "trace"
    SINGLE_VALUE = "single value"
    BODY = "body"
    PREDICTED_RATING = "predicted rating"
    PREDICTED_CLASS = "predicted class"


@dataclass(frozen=True, eq=False)
class Measure:
    """One quantity, for everyone who has it."""

    name: str
    source: Source
    people: Texts
    values: Floats
    scale: Scale | None = None
    unit: str = ""
    dimension: str = ""  # what was rated, where the name says more than that
    interval_s: float = 0  # between ratings, as they were given
    margin: float | None = None  # of a predicted audience's curve: half its band

    @classmethod
    def by_person(
        cls,
        name: str,
        source: Source,
        rows: Iterable[tuple[str, Floats]],
        scale: Scale | None = None,
        unit: str = "",
    ) -> "Measure":
        """Someone with several rows counts once, by their mean."""
        found = defaultdict(list)
        for person, values in rows:
            if np.isfinite(values).any():
                found[person].append(values)
        means = [own[0] if len(own) == 1 else mean(np.array(own)) for own in found.values()]
        return cls(name, source, np.array(list(found), str), np.array(means), scale, unit)

    @property
    def label(self) -> str:
        return capitalised(self.name)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def once_each(self, grid: Grid) -> Floats:
        """The values, without the copies that a grid makes of ratings slower than itself."""
        stride = max(self.interval_s / grid.step_s, 1)
        starts = np.arange(0, grid.count - 1e-6, stride)
        return self.values[:, ((starts + np.minimum(starts + stride, grid.count)) / 2).astype(int)]

    def of(self, rows: Mask | Ints) -> "Measure":
        return replace(self, people=self.people[rows], values=self.values[rows])

    @property
    def neutral(self) -> float | None:
        """The scale's middle or, for such as intensity, its foot if that is where people start."""
        if self.scale is None:
            return None
        low, middle = self.scale.low, (self.scale.low + self.scale.high) / 2
        if self.name in ("valence", "arousal") or low < 0:
            return middle
        firsts = self.values[np.arange(len(self.values)), np.isfinite(self.values).argmax(axis=1)]
        return low if mean(firsts) < (low + middle) / 2 else middle

    def sides(self) -> Floats | None:
        """1 above neutral, -1 below and 0 at it."""
        if self.scale is None or self.neutral is None:
            return None
        away = self.values - self.neutral
        return np.sign(away) * (np.abs(away) > _NEUTRAL_ZONE * (self.scale.high - self.scale.low))


@dataclass(frozen=True, eq=False)
class Band:
    """The mean over people, and its 95% confidence interval at each time by itself."""

    mean: Floats
    low: Floats
    high: Floats
    people: Ints


def group_band(values: Floats) -> Band:
    from scipy.special import stdtrit

    people, centre = np.isfinite(values).sum(axis=0), mean(values)
    error = np.sqrt(ratio(mean((values - centre) ** 2), people - 1))
    reach = stdtrit(np.maximum(np.arange(len(values) + 1) - 1, 1), 0.975)[people] * error
    return Band(centre, centre - reach, centre + reach, people)


def thinned(values: Floats, points: int) -> Floats:
    """Means of neighbours along the last axis, so that no more than `points` remain."""
    if values.shape[-1] <= points:
        return values
    starts = np.arange(points) * values.shape[-1] // points
    totals = np.add.reduceat(known(values), starts, -1, float)
    return ratio(totals, np.add.reduceat(np.isfinite(values), starts, -1, int))


def smoothed(values: Floats, reach: int) -> Floats:
    """The mean within `reach` steps either side. What was missing stays so."""
    from scipy.ndimage import uniform_filter1d

    present = np.isfinite(values)
    totals, counts = (
        uniform_filter1d(part.astype(float), 2 * reach + 1, mode="constant")
        for part in (known(values), present)
    )
    return ratio(totals, counts * present)


def advanced(values: Floats, steps: int | Ints) -> Floats:
    """Each row moved earlier, by one number of steps or by its own."""
    length, moved = values.shape[1], np.full_like(values, np.nan)
    steps = np.broadcast_to(steps, len(values)).clip(-length, length)
    for by in np.unique(steps):
        rows, early, late = steps == by, max(by, 0), max(-by, 0)
        moved[rows, late : length - early] = values[rows, early : length - late]
    return moved
