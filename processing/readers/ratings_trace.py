"""Ratings as a file holds them, before they are given to trials."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from processing.names import code_key
from processing.readers.clocks import Clock
from processing.signals import Floats, Ints
from processing.study import Rating, Scale

_ROUNDING_S = 1e-6
_MOST_REWINDS = 200


@dataclass(frozen=True, eq=False)
class Trace:
    """One rater on one dimension. With no times, it is their one value for a stimulus."""

    dimension: str
    values: Floats
    times_s: Floats | None  # increasing, on `clock`
    scale: Scale | None = None
    clock: Clock = Clock.ELAPSED
    participant: str = ""  # each of these three is empty unless the file names it
    stimulus: str = ""
    rater: str = ""

    @property
    def dated(self) -> bool:
        return self.clock.dated


@dataclass(frozen=True)
class EmotionLabel:
    participant: str
    stimulus: str
    emotion: str


@dataclass(frozen=True, eq=False)
class ReadRatings:
    name: str
    format: str
    traces: tuple[Trace, ...]
    emotions: tuple[EmotionLabel, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def entries(self) -> list[Trace | EmotionLabel]:
        return [*self.traces, *self.emotions]

    def with_entries(self, entries: Iterable[Trace | EmotionLabel]) -> "ReadRatings":
        listed = list(entries)
        traces = tuple(one for one in listed if isinstance(one, Trace))
        emotions = tuple(one for one in listed if isinstance(one, EmotionLabel))
        return replace(self, traces=traces, emotions=emotions)

    def part_of(self, participant: str) -> "ReadRatings":
        return self.with_entries(one for one in self.entries if one.participant == participant)

    def about(self, owner: str) -> "ReadRatings":
        """In a file about one person, any others that it names are that person's raters."""
        own = ("", code_key(owner))
        traces = (
            t if code_key(t.participant) in own else replace(t, rater=t.rater or t.participant)
            for t in self.traces
        )
        labels = (label for label in self.emotions if code_key(label.participant) in own)
        return self.with_entries([*traces, *labels])

    @property
    def holds_several_people(self) -> bool:
        """If so, the file itself must not be kept: one of them could not be erased from it."""
        people = {(trace.participant, trace.rater) for trace in self.traces}
        return len(people | {(label.participant, "") for label in self.emotions}) > 1


def cut(trace: Trace, onset_s: float, duration_s: float, resumed_s: float = 0) -> Rating | None:
    """The samples inside a trial that starts at `onset_s` on the trace's clock; None if none."""
    if trace.times_s is None:
        return Rating(trace.dimension, trace.values, None, trace.scale, trace.rater)
    bounds = onset_s + np.array([resumed_s, duration_s]) - _ROUNDING_S
    inside = slice(*np.searchsorted(trace.times_s, bounds))
    times_s = np.round(trace.times_s[inside] - onset_s, 6).clip(min=0)
    if not len(times_s):
        return None
    return Rating(trace.dimension, trace.values[inside], times_s, trace.scale, trace.rater)


def in_time_order(times_s: Floats) -> Ints:
    """The rows to keep, by time. Where the rater went back, the later pass replaces the earlier."""
    keep = np.ones(len(times_s), bool)
    restarts = np.flatnonzero(np.diff(times_s) < 0) + 1
    # Rows in no order at all are not passes.
    if len(restarts) <= min(_MOST_REWINDS, len(times_s) / 5):
        for first, stop in pairwise([*restarts, len(times_s)]):
            earlier = times_s[:first]
            keep[:first] &= (earlier < times_s[first]) | (earlier > times_s[stop - 1])
    rows = np.flatnonzero(keep)
    rows = rows[np.argsort(times_s[rows], kind="stable")]
    return rows[np.diff(times_s[rows], append=np.inf) > 0]
