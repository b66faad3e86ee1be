"""A study in memory: all that a method may know. Times are seconds on each visit's clock."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal

# A log kept to the second can make neighbouring trials overlap by that much.
OVERLAP_ALLOWED_S = 1.0
# Trials whose times are not known yet wait before this, where no signal can be taken for theirs.
UNTIMED_BEFORE_S = -1_000_000
# A trial or rating further than this from the rest of its visit has a wrong time.
LONGEST_BREAK_S = 7 * 86_400
FARTHEST_SCALE_END = 1e9


class TrialRole(StrEnum):
    STIMULUS = "stimulus"
    BASELINE = "baseline"
    FILLER = "filler"


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def holds(self, values: Floats | float) -> Mask:
        """A joystick may pass its calibrated ends a little. A missing value is never outside."""
        slack = 0.02 * (self.high - self.low)
        return ~(np.less(values, self.low - slack) | np.greater(values, self.high + slack))


INTENDED_SCALE = Scale(1, 9)  # of the valence and arousal that a stimulus is meant to give


@dataclass(frozen=True, eq=False)
class Rating:
    """One rater's trace over a trial or, when `times_s` is None, their one value for all of it."""

    dimension: str
    values: Floats
    times_s: Floats | None = None  # from the trial's onset, increasing
    scale: Scale | None = None  # None: unbounded, or not stated
    rater: str = ""  # empty: the participant


@dataclass(frozen=True, eq=False)
class Trial:
    """Video time is always visit time minus `onset_s`.

    So a showing that was held up goes on as another trial, with a later onset. That trial holds
    only the video from `resumed_s` to `duration_s`.
    """

    stimulus: str
    onset_s: float
    duration_s: float
    condition: str = ""
    role: TrialRole = TrialRole.STIMULUS
    ratings: tuple[Rating, ...] = ()
    emotion: str = ""
    resumed_s: float = 0
    media: str = ""  # the checksum of the stimulus's file, where that is known

    @property
    def start_s(self) -> float:
        return self.onset_s + self.resumed_s

    @property
    def end_s(self) -> float:
        return self.onset_s + self.duration_s

    @property
    def timed(self) -> bool:
        return self.onset_s > UNTIMED_BEFORE_S


AnyTrial = TypeVar("AnyTrial", bound=Any)  # a `Trial`, or its row


def showing_numbers(trials: Iterable[tuple[Hashable, float]]) -> list[int]:
    """For each trial's stimulus and `resumed_s`, in order, the place where its showing began."""
    latest: dict[Hashable, int] = {}
    numbers = []
    for number, (stimulus, resumed_s) in enumerate(trials):
        if not resumed_s:
            latest[stimulus] = number
        numbers.append(latest.setdefault(stimulus, number))
    return numbers


def showings(trials: Iterable[AnyTrial]) -> list[list[AnyTrial]]:
    """One visit's, in order. Each is one trial or, if it was interrupted, several."""
    ordered, found = sorted(trials, key=lambda trial: trial.start_s), defaultdict(list)
    numbers = showing_numbers((trial.stimulus, trial.resumed_s) for trial in ordered)
    for number, trial in zip(numbers, ordered, strict=True):
        found[number].append(trial)
    return list(found.values())


@dataclass(frozen=True, eq=False)
class Visit:
    """One sitting. Signals that share a name and kind are pieces of one channel."""

    participant: str
    name: str
    signals: tuple[Signal, ...]
    trials: tuple[Trial, ...]
    attributes: Mapping[str, str] = field(default_factory=dict)  # the participant's
    started_at: datetime | None = None  # when its clock read zero, if that is known
    excluded: tuple[Trial, ...] = ()  # stimulus trials that count only for the schedule


# An electrode's site matters for these kinds, so their channels are never matched by kind alone.
_SITE_SPECIFIC = {Kind.EEG, Kind.EMG, Kind.EOG, Kind.OTHER}


@dataclass(frozen=True, eq=False)
class Study:
    visits: tuple[Visit, ...]

    @cached_property
    def participants(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(visit.participant for visit in self.visits))

    @cached_property
    def channels(self) -> dict[str, Kind]:
        """The key and kind of every channel that a model can read, in a fixed order."""
        kinds = {self.channel_key(s): s.kind for visit in self.visits for s in visit.signals}
        return {key: kinds[key] for key in sorted(kinds) if kinds[key] is not Kind.TRIGGER}

    def channel_key(self, signal: Signal) -> str:
        """Names a channel across visits and studies: `eda`, or `emg:zygo` where names matter."""
        if signal.kind in self._kinds_told_apart_by_name:
            return f"{signal.kind}:{signal.name.casefold()}"
        return signal.kind.value

    def pieces(self, visit: Visit, channel: str) -> list[Signal]:
        """A visit's signals for one channel key, in time order. Usually there is one."""
        found = [signal for signal in visit.signals if self.channel_key(signal) == channel]
        return sorted(found, key=lambda signal: signal.start_s)

    def check_unit(self, channel: str, people: Iterable[str]) -> None:
        """Call before pooling these people's values: some kinds keep each device's own unit."""
        people = set(people)
        where = {
            piece.unit: visit.participant + (f" (visit {visit.name})" if visit.name else "")
            for visit in reversed(self.visits)
            if visit.participant in people
            for piece in self.pieces(visit, channel)
        }
        if len(where) > 1:
            found = " and ".join(
                f"{f'in {unit}' if unit else 'without a unit'} for {place}"
                for unit, place in sorted(where.items())
            )
            advice = "" if len(people) == 1 else "normalise against the person, "
            raise InputError(
                f"The channel {channel} is {found}, so its values cannot be compared. "
                f"Correct the unit, {advice}or leave the channel out."
            )

    @cached_property
    def _kinds_told_apart_by_name(self) -> set[Kind]:
        names = defaultdict(set)
        for number, visit in enumerate(self.visits):
            for signal in visit.signals:
                names[number, signal.kind].add(signal.name.casefold())
        return _SITE_SPECIFIC | {kind for (_, kind), found in names.items() if len(found) > 1}
