"""Whether the means of several groups, added and subtracted, could give a person away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from processing.signals import Floats, Ints, Mask

_ROUNDING = 1e-9
_MARKS = 65521  # the largest prime that fits in 16 bits


def hides_everyone(groups: np.ndarray, fewest: int) -> bool:
    """`groups` has a row for each person and a column for each group, true where they are in it.

    A reader who has the groups' means can work out any weighted sum of them. A person's leverage
    is the greatest share of such a sum's squared weights that can fall on them. If it is at most
    1 / `fewest` for everyone, every sum mixes that many people. Among groups that do not overlap,
    this is just the rule that each has `fewest` people.
    """
    members = groups.astype(float)
    leverage = np.einsum("pg,gp->p", members, np.linalg.pinv(members, _ROUNDING))
    return bool(np.all(leverage <= 1 / fewest + _ROUNDING))


def safe_times(shown: Sequence[tuple[Mask, Mask]], fewest: int) -> Mask:
    """The same at each time. Beside each set of groups is who has a value in them at which time."""
    verdicts: dict[bytes, bool] = {}
    patterns = [row.tobytes() for row in np.packbits(np.vstack([at for _, at in shown]).T, axis=1)]
    for time, pattern in enumerate(patterns):
        if pattern not in verdicts:
            members = np.hstack([groups & present[:, [time]] for groups, present in shown])
            verdicts[pattern] = hides_everyone(members, fewest)
    return np.array([verdicts[pattern] for pattern in patterns], bool)


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """Whose values some means were taken over, without the values. A row is a person."""

    people: Ints
    groups: Mask  # a column a group
    marks: np.ndarray  # a column a time: 0 for no value, and equal for equal values
    step_s: float = 1

    @staticmethod
    def marks_of(values: Floats) -> np.ndarray:
        marks = 1 + values.astype(np.float32).view(np.uint32) % _MARKS
        return np.where(np.isfinite(values), marks, 0).astype(np.uint16)

    def on(self, people: Ints, step_s: float, count: int) -> Self:
        """For these sorted people, among whom are its own, and these times."""
        rows = np.searchsorted(people, self.people)
        times = ((np.arange(count) + 0.5) * step_s / self.step_s).astype(int)
        times = times[times < self.marks.shape[1]]
        groups = np.zeros((len(people), self.groups.shape[1]), bool)
        marks = np.zeros((len(people), count), np.uint16)
        groups[rows], marks[rows, : len(times)] = self.groups, self.marks[:, times]
        return replace(self, people=people, groups=groups, marks=marks, step_s=step_s)

    def safe_beside(self, earlier: Sequence[Self], fewest: int) -> Mask:
        """At which of its times it gives nobody away to a reader who has the `earlier` too.

        Two means of the same people differ by those whose values changed, so these count as groups.
        """
        new, *old = self._lined_up(earlier)
        safe = safe_times([(one.groups, one.marks > 0) for one in (new, *old)], fewest)
        for one in old:
            safe &= safe_times([(np.hstack([one.groups, new.groups]), new._changed(one))], fewest)
        return safe

    def revises(self, earlier: Sequence[Self]) -> bool:
        """Whether it gives a mean of the same people again, or a sum of such, after a change.

        For marks of checksums. A new name or scale changes them all, and yet hides nobody.
        """
        new, *old = self._lined_up(earlier)
        outdated = [one for one in old if new._changed(one).any()]
        current = [new, *(one for one in old if one not in outdated)]
        return bool(outdated) and _rank(current) + _rank(outdated) > _rank(current + outdated)

    def _lined_up(self, others: Sequence[Self]) -> list[Self]:
        people = np.unique(np.concatenate([one.people for one in (self, *others)]))
        return [one.on(people, self.step_s, self.marks.shape[1]) for one in (self, *others)]

    def _changed(self, other: Self) -> Mask:
        return np.asarray((other.marks != self.marks) & (other.marks > 0) & (self.marks > 0))


def _rank(means: Sequence[GroupMeans]) -> int:
    return int(np.linalg.matrix_rank(np.hstack([one.groups for one in means]).astype(float)))
