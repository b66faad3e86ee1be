"""When each trial came and how long it lasted: what a signal can reflect with no emotion in it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from processing.signals import Floats, Ints
from processing.study import Trial, Visit

_NOTICEABLE = 0.1  # the share by which two durations must differ for a body to tell them apart


class Slot(NamedTuple):
    participant: str
    visit: str
    onset_s: float
    duration_s: float
    resumed_s: float = 0
    visit_started_at: datetime | None = None

    @classmethod
    def of(cls, visit: Visit, trial: Trial) -> Self:
        times_s = trial.onset_s, trial.duration_s, trial.resumed_s
        return cls(visit.participant, visit.name, *times_s, visit.started_at)


@dataclass(frozen=True, eq=False)
class TrialSchedule:
    """An entry for each trial. An interval with no trial at its other end is 0."""

    person: Ints
    visit: Ints  # its place among the person's visits: by date if all have one, or else by name
    place: Ints  # in the visit; the parts of an interrupted showing share theirs
    onset_s: Floats
    length_s: Floats
    visit_start_s: Floats  # the first onset
    visit_length_s: Floats  # from there to the last trial's end
    pause_before_s: Floats  # for the first trial, since the visit's clock began
    pause_after_s: Floats
    since_last_onset_s: Floats

    @classmethod
    def of(cls, slots: Iterable[Slot]) -> Self:
        """From every stimulus trial of the visits, in any order, which is kept."""
        people, names, onset_s, length_s, resumed_s, dates = map(np.array, zip(*slots, strict=True))
        person = codes(people)
        began_s = np.array([date.timestamp() if date else np.nan for date in dates])
        undated = np.isin(person, person[np.isnan(began_s)])
        name = codes(np.where(undated, 0, began_s), names)
        order = np.lexsort((onset_s, name, person))
        person, sitting = person[order], codes(person, name)[order]
        onset_s, length_s = onset_s[order].astype(float), length_s[order].astype(float)
        end_s, shown = onset_s + length_s, np.cumsum(resumed_s[order] == 0)
        opens = np.diff(sitting, prepend=-1) > 0
        first = np.flatnonzero(opens)[sitting]
        pause_s = np.where(opens, 0, onset_s + resumed_s[order] - np.roll(end_s, 1)).clip(min=0)
        return cls(
            person,
            sitting - sitting[np.searchsorted(person, person)],
            shown - shown[first],
            onset_s,
            length_s,
            onset_s[first],
            np.maximum.reduceat(end_s, np.flatnonzero(opens))[sitting] - onset_s[first],
            np.where(opens, onset_s.clip(min=0), pause_s),
            np.roll(pause_s, -1),
            np.where(opens, 0, onset_s - np.roll(onset_s, 1)),
        )[np.argsort(order)]

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def share_of_visit(self, times_s: Floats) -> Floats:
        return (times_s - self.visit_start_s) / self.visit_length_s.clip(min=1e-9)


def codes(*columns: np.ndarray) -> Ints:
    """Numbers the distinct rows from 0, in sorted order."""
    found = np.zeros(len(columns[0]), int)
    for column in columns:
        distinct, own = np.unique(column, return_inverse=True)
        found = np.unique(found * len(distinct) + own, return_inverse=True)[1]
    return found


def equal_bins(values: np.ndarray, count: int) -> Ints:
    """Up to `count` rising bins, about equally filled. Equal values share one."""
    _, own, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) <= count:
        return own
    return codes(((np.cumsum(sizes) - sizes / 2) * count // len(values))[own])


def roughly(durations_s: Floats) -> Floats:
    """Blurred, since a length known to the second names the clip in most film studies."""
    return durations_s * np.exp(np.random.default_rng(0).normal(0, _NOTICEABLE, len(durations_s)))
