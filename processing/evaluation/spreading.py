"""Sharing one evaluation among processes, with the numbers that one process would give.

Every member of a team runs the same plan on the same study, and so arrives at the same units of
work. Only a unit's number and its answer pass between them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from processing.evaluation.contract import Method
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.windows import Windows
from processing.workspace import Progress

MOST_UNITS = 64  # in a stage: each costs a transaction and perhaps a file
_TRUSTED = ("processing.", "sklearn.", "numpy.dtype")

Answers = list[Prediction | CannotFit]


class Team(ABC):
    """One member's view. A stage's units are numbered from 0."""

    @property
    @abstractmethod
    def leads(self) -> bool:
        """Whether this is the member that gathers the answers."""

    @abstractmethod
    def has_work(self, stage: str) -> bool:
        """False once every unit is finished or held."""

    @abstractmethod
    def take(self, stage: str, count: int, most: int) -> list[int]:
        """The first free ones of the stage's `count` units. A dead member's are free again."""

    @abstractmethod
    def finish(self, stage: str, number: int, answer: bytes | None = None) -> None: ...

    @abstractmethod
    def finished(self, stage: str) -> set[int]: ...

    @abstractmethod
    def answers(self, stage: str, numbers: Collection[int]) -> dict[int, bytes]: ...

    @abstractmethod
    def wait(self) -> None:
        """Gives the others a moment."""


def share_preparation(method: Method[Any, Any, Any], windows: Windows, team: Team) -> None:
    """Prepares a few people at a time, for what that leaves in the cache.

    Nobody waits for anybody: preparing everyone afterwards computes whatever is still missing.
    """
    stage = f"Preparing people, {method.protocol}"
    units = _merged([[person] for person in np.unique(windows.participant)])
    while taken := team.take(stage, len(units), method.workspace.threads):
        people = [person for number in taken for person in units[number]]
        step = _reporting(method, "Preparing the signals", taken[0], len(units))
        with suppress(Exception):  # only what is wrong with the whole study counts
            step.prepare(windows[np.isin(windows.participant, people)])
        for number in taken:
            team.finish(stage, number)


def folds_stage(protocol: str) -> str:
    return f"Fitting folds, {protocol}"


def share_folds(
    method: Method[Any, Any, Any], team: Team, data: Any, folds: Sequence[Fold]
) -> Answers:
    """Every fold's answer for the member who leads, and nothing for the others."""
    stage, units = folds_stage(method.protocol), _merged(method.fold_groups(data, folds))
    at_once = 1 if method.groups_in_turn else method.workspace.threads
    found: dict[int, Answers] = {}
    while len(found) < len(units):
        taken = team.take(stage, len(units), at_once)
        if not taken and not team.leads:
            break
        finished = team.finished(stage)
        done = sum(len(units[number]) for number in finished)
        activity = f"Fitting folds: {done} of {len(folds)} done"
        step = _reporting(method, activity, done, len(folds))
        if taken:
            places = sorted(place for number in taken for place in units[number])
            own = dict(zip(places, step.run_folds(data, [folds[p] for p in places]), strict=True))
            for number in taken:
                found[number] = [own[place] for place in units[number]]
                team.finish(stage, number, _pack(found[number]))
        elif news := team.answers(stage, finished - found.keys()):
            found |= {number: _unpack(answer) for number, answer in news.items()}
        else:
            team.wait()
    if not team.leads:
        return []
    by_place = {p: each for n in found for p, each in zip(units[n], found[n], strict=True)}
    return [by_place[place] for place in range(len(folds))]


def _merged(groups: list[list[Any]]) -> list[list[Any]]:
    size = math.ceil(len(groups) / MOST_UNITS) or 1
    return [
        [item for group in groups[first : first + size] for item in group]
        for first in range(0, len(groups), size)
    ]


def _pack(answers: Answers) -> bytes:
    import skops.io

    return skops.io.dumps([str(each) if isinstance(each, CannotFit) else each for each in answers])


def _unpack(file: bytes) -> Answers:
    """Not a pickle: it builds only types of the libraries that answers are made of."""
    import skops.io

    named = skops.io.get_untrusted_types(data=file)
    answers = skops.io.loads(file, trusted=[name for name in named if name.startswith(_TRUSTED)])
    return [CannotFit(each) if isinstance(each, str) else each for each in answers]


@dataclass
class _Steady(Progress):
    """Shows how far the team is, whatever one unit says of itself."""

    whole: Progress
    fraction: float
    activity: str

    def advance(self, fraction: float, activity: str) -> None:
        self.whole.advance(self.fraction, self.activity)

    def log(self, message: str) -> None:
        self.whole.log(message)

    def point(self, curve: str, value: float) -> None:
        self.whole.point(curve, value)


def _reporting(
    method: Method[Any, Any, Any], activity: str, done: int, count: int
) -> Method[Any, Any, Any]:
    method.workspace.progress.advance(done / count, activity)
    progress = _Steady(method.workspace.progress, done / count, activity)
    return replace(method, workspace=replace(method.workspace, progress=progress))
