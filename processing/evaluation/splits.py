"""Which windows train and which test, under each protocol. Rows index the run's windows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target
from processing.signals import Floats, Ints, Mask, Texts
from processing.windows import Windows

_ROUNDING_S = 1e-6
_FEWEST_TRIALS = 3
_RUN_OF_TRIALS = 3  # with this many to a fold, each fold takes consecutive ones


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: Ints
    test: Ints


def group_people(
    participants: Iterable[str], count: int, seed: int, classes: Ints | None = None
) -> list[list[str]]:
    """People dealt into `count` groups at random. With 0, each is their own group.

    `classes` has one for each person, in sorted order, to spread over the groups.
    """
    people = sorted(set(map(str, participants)))
    if not 0 < count < len(people):
        return [[person] for person in people]
    order = np.random.default_rng(seed).permutation(len(people))
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    return [sorted(people[i] for i in order[first::count]) for first in range(count)]


def shuffled_splits(rows: Ints, count: int, seed: int, name: str = "Fold") -> list[Split]:
    """Windows dealt at random. Neighbours land on both sides, so this is for `as-published`."""
    distinct, place = np.unique(rows, return_inverse=True)
    dealt = np.random.default_rng(seed).permutation(len(distinct))[place] % count
    return [
        Split(f"{name} {number + 1}", rows[dealt != number], rows[dealt == number])
        for number in range(min(count, len(distinct)))
    ]


@dataclass(frozen=True, eq=False)
class Splitter:
    windows: Windows
    protocol: Protocol
    seed: int = 0
    groups: int = 0
    clip_groups: int = 4
    personal_split: str = "auto"
    personal_folds: int = 5
    reach_s: float = 0.0  # how much of the recording, outside a window, its features read
    trial_classes: Ints | None = None  # each window's class, where a whole trial shares one

    @classmethod
    def for_settings(
        cls, windows: Windows, protocol: Protocol, settings: RunSettings, groups: int
    ) -> "Splitter":
        within = settings.personal_split, settings.personal_folds
        return cls(windows, protocol, settings.seed, groups, settings.clip_groups, *within)

    def given(self, target: Target, rows: Ints, labels: Floats | Ints) -> "Splitter":
        """Where whole trials share a class, spreads each class's trials over the splits."""
        if target.dimensions:
            return self
        classes = np.zeros(len(self.windows), int)
        classes[rows] = labels
        return replace(self, trial_classes=classes)

    def split(self, rows: Ints) -> list[Split]:
        """No row is tested twice. Purging can leave a split with nothing to train on."""
        if self.protocol is Protocol.PERSONAL:
            people = self.windows.participant[rows]
            return [s for name in np.unique(people) for s in self._within(rows[people == name])]
        splits = self._across_people(rows)
        if self.protocol is Protocol.UNSEEN_PEOPLE:
            return splits
        clips = self._clip_groups(rows)
        crossed = (self._cross(split, group) for split in splits for group in clips)
        return [split for split in crossed if len(split.test)]

    def inner(self, rows: Ints, count: int) -> list[Split]:
        """Up to `count` splits of training rows, grouped as the outer ones are."""
        if self.protocol is Protocol.AS_PUBLISHED:
            return shuffled_splits(rows, count, self.seed)
        inner = replace(self, groups=count, clip_groups=count, personal_folds=count)
        if len(np.unique(self.windows.participant[rows])) == 1:
            splits = inner._within(rows)
        elif self.protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS:
            clips = inner._clip_groups(rows)
            splits = [
                self._cross(split, clips[number % len(clips)]) if len(clips) > 1 else split
                for number, split in enumerate(inner._across_people(rows))
            ]
        else:
            splits = inner._across_people(rows)
        return [split for split in splits if len(split.train) and len(split.test)]

    def _across_people(self, rows: Ints) -> list[Split]:
        people, firsts, codes, _ = np.unique_all(self.windows.participant[rows])
        splits, classes = [], None
        if self.trial_classes is not None:
            own = self.trial_classes[rows]
            classes = own[firsts] if (own == own[firsts][codes]).all() else None
        for group in group_people(people, self.groups, self.seed, classes):
            held_out = np.isin(people, group)[codes]
            splits.append(Split(", ".join(group), rows[~held_out], rows[held_out]))
        return splits

    def _clip_groups(self, rows: Ints) -> list[Texts]:
        clips, firsts = np.unique(self.windows.stimulus[rows], return_index=True)
        dealt = self._deal(rows[firsts], self.clip_groups)
        return [clips[dealt == number] for number in np.unique(dealt)]

    def _strata(self, rows: Ints) -> Texts | Ints:
        return (self.windows.condition if self.trial_classes is None else self.trial_classes)[rows]

    def _deal(self, rows: Ints, most: int) -> Ints:
        """A group for each of these clips or trials, spreading each class or condition evenly."""
        strata = self._strata(rows)
        rarest = np.unique(strata, return_counts=True)[1].min()
        if self.trial_classes is not None and rarest > 1:
            # Unless every group holds out every class, training favours the classes not tested.
            most = min(most, rarest)
        return np.argsort(np.argsort(strata, kind="stable")) % most

    def _cross(self, split: Split, clips: Texts) -> Split:
        held_out = np.isin(self.windows.stimulus, clips)
        return Split(
            f"{split.name} on {', '.join(clips)}",
            split.train[~held_out[split.train]],
            split.test[held_out[split.test]],
        )

    def _within(self, rows: Ints) -> list[Split]:
        person = self.windows.participant[rows[0]]
        dealt = self._deal_trials(rows) if self._keeps_trials(rows) else self._deal_blocks(rows)
        splits = []
        for number in np.unique(dealt):
            train, test = rows[dealt != number], rows[dealt == number]
            splits.append(Split(f"{person}, fold {number + 1}", self.purged(train, test), test))
        return splits

    def _keeps_trials(self, rows: Ints) -> bool:
        if self.personal_split != "auto":
            return self.personal_split == "trial"
        if len(np.unique(self.windows.trial_index[rows])) == len(np.unique(rows)):
            return True
        trials, firsts = np.unique(self.windows.showing_index[rows], return_index=True)
        if self.trial_classes is None:
            return len(trials) >= _FEWEST_TRIALS
        # Holding out a class's only trial would leave nothing to learn that class from.
        return bool(np.unique(self.trial_classes[rows[firsts]], return_counts=True)[1].min() > 1)

    def _deal_trials(self, rows: Ints) -> Ints:
        _, firsts, trial = np.unique(
            self.windows.showing_index[rows], return_index=True, return_inverse=True
        )
        dealt = self._deal(rows[firsts], self.personal_folds)
        if len(firsts) >= _RUN_OF_TRIALS * self.personal_folds:
            # Scattered, many short trials would each purge their neighbours and leave no training.
            strata = self._strata(rows[firsts])
            dealt[np.argsort(strata, kind="stable")] = dealt[np.lexsort((dealt, strata))]
        return dealt[trial]

    def _deal_blocks(self, rows: Ints) -> Ints:
        distinct, place = np.unique(rows, return_inverse=True)
        _, firsts, trial, sizes = np.unique_all(self.windows.trial_index[distinct])
        place_in_trial = np.arange(len(distinct)) - firsts[trial]
        return (place_in_trial * self.personal_folds // sizes[trial])[place]

    def purged(self, train: Ints, test: Ints) -> Ints:
        """`train` without the windows whose features could read what a test window's read."""
        windows, margin_s = self.windows, self.reach_s - _ROUNDING_S
        near: Mask = np.zeros(len(train), bool)
        for visit in np.unique(windows.visit_index[test]):
            tested = test[windows.visit_index[test] == visit]
            begun = np.searchsorted(
                np.sort(windows.start_s[tested]), windows.end_s[train] + margin_s
            )
            over = np.searchsorted(
                np.sort(windows.end_s[tested]), windows.start_s[train] - margin_s
            )
            near |= (begun > over) & (windows.visit_index[train] == visit)
        return train[~near]
