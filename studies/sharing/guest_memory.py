"""The subtraction rule: a mean leaves the study only if it hides everyone beside all that have.

Links and reports share one memory, since one person may hold several. What was seen first stays.
"""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Q
from pydantic import BaseModel

from processing.methods import describe
from processing.screening.curves import Measure
from processing.screening.disclosure import GroupMeans
from processing.signals import Mask
from studies.access.models import Study
from studies.access.tokens import digest
from studies.catalog.models import Participant
from studies.runs.models import Run
from studies.screening.selection import SMALLEST_SHARED_GROUP
from studies.sharing.models import SeenMeans

UNKNOWN_PERSON = 0  # no participant has this id
_OF_ANOTHER_LAB = 2**32  # beyond any id


class Topic(NamedTuple):
    """What some means are means of. No id enters the digest, which must hold in another lab."""

    subject: str
    stimulus_id: int | None

    @classmethod
    def of(cls, description: object, stimulus_id: int | None = None) -> "Topic":
        return cls(digest(str(description)), stimulus_id)


Subjects = Iterable[tuple[Topic, GroupMeans]]


class GuestMemory:
    """For one request. Unless `for_real`, as in a preview, what it admits is not stored."""

    def __init__(self, study: Study, for_real: bool) -> None:
        self._study, self._for_real = study, for_real
        self._unstored: dict[Topic, list[GroupMeans]] = defaultdict(list)

    @cached_property
    def key(self) -> object:
        """What a guest has seen stays safe. A preview may not, once guests see something else."""
        return self._for_real or ("preview", self._study.seen_means.count())

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """By today's code."""
        found = self._study.participants.values_list("code", "pk")
        return defaultdict(lambda: UNKNOWN_PERSON, found)

    @cached_property
    def _sources(self) -> set[str]:
        return set(self._study.seen_means.values_list("source", flat=True))

    def admits(self, source: object, means: Callable[[], Subjects]) -> bool:
        """All of a result's means or none. `source` differs whenever they do."""
        if (name := digest(repr(source))) in self._sources:
            return True
        new = list(means())
        with self._turn():
            seen = self._seen({topic for topic, _ in new})
            for topic, one in new:
                earlier = seen[topic]
                if one.revises(earlier) or not all(one.safe_beside(earlier, SMALLEST_SHARED_GROUP)):
                    return False
                earlier.append(one)
            self._remember(name, new)
        return True

    def admitted_times(
        self, stimulus_id: int, step_s: float, measure: Measure, groups: Mask, run: Run | None
    ) -> Mask:
        topic = Topic.of((measure.source, measure.name, run and recipe(run)), stimulus_id)
        people = np.array([self.ids[code] for code in measure.people.tolist()])
        means = GroupMeans(people, groups, GroupMeans.marks_of(measure.values), step_s)
        with self._turn():
            safe = means.safe_beside(self._seen({topic})[topic], SMALLEST_SHARED_GROUP)
            shown = replace(means, marks=means.marks * safe)
            name = hashlib.sha256(repr(topic).encode() + _packed(shown)).hexdigest()
            if shown.marks.any() and name not in self._sources:
                self._remember(name, [(topic, shown)])
        return safe

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Or two guests could each be given one half of a difference."""
        if not self._for_real:
            yield
            return
        with transaction.atomic():
            self._study.lock()
            yield

    def _seen(self, topics: set[Topic]) -> dict[Topic, list[GroupMeans]]:
        seen = {topic: list(self._unstored[topic]) for topic in topics}
        for row in self._study.seen_means.filter(
            Q(stimulus=None) | Q(stimulus__in={topic.stimulus_id for topic in topics}),
            subject__in={topic.subject for topic in topics},
        ):
            if (topic := Topic(row.subject, row.stimulus_id)) in seen:
                seen[topic].append(unpacked(row.arrays))
        return seen

    def _remember(self, source: str, means: Subjects) -> None:
        self._sources.add(source)
        if not self._for_real:
            for topic, one in means:
                self._unstored[topic].append(one)
            return
        still_here = list(self._study.participants.values_list("pk", flat=True))
        for topic, one in means:
            arrays = _packed(_without(one, ~np.isin(one.people, still_here)))
            self._study.seen_means.create(**topic._asdict(), source=source, arrays=arrays)


def means_of(groups: Sequence[Collection[int]], facts: Mapping[int, object]) -> GroupMeans:
    """Of a result without times. A person's `facts` change whenever their values do."""
    people = np.array(sorted(set[int]().union(*groups)), int)
    members = np.array([np.isin(people, list(own)) for own in groups], bool).T
    numbers = [int(digest(repr(facts.get(who)))[:6], 16) for who in people.tolist()]
    return GroupMeans(people, members, GroupMeans.marks_of(np.array(numbers, float)[:, None]))


def viewers_of(stimulus_id: int, people: Collection[int]) -> Subjects:
    """An analysis's curves can be set beside a video page's, so both give who saw the video."""
    if len(people) >= SMALLEST_SHARED_GROUP:
        yield Topic.of("viewers", stimulus_id), means_of([people], {})


def recipe(run: Run) -> str:
    """What it did, whomever it did that to."""
    settings = describe(run.method).settings.parse(run.settings)
    chosen = choices(settings, {"participants", "seed", "keep_model"})
    return f"{run.method} {run.target} {run.protocol} {chosen}"


def choices(settings: BaseModel, but: set[str]) -> str:
    """Without defaults, so that a setting which is added later does not tell two results apart."""
    chosen = settings.model_dump(mode="json", exclude=but, exclude_defaults=True)
    return json.dumps(chosen, sort_keys=True)


def forget_values(participant: Participant) -> None:
    """That someone was counted must stay, or later means could differ by them alone."""
    for row in SeenMeans.objects.of(participant.study).iterator(20):
        if (theirs := (means := unpacked(row.arrays)).people == participant.pk).any():
            row.arrays = _packed(_without(means, theirs))
            row.save(update_fields=["arrays"])


def adopt_memory(study: Study, ids: Mapping[int, int]) -> None:
    """Of a study that came in an archive. `ids` gives this lab's id for each participant's."""
    known = {**ids, UNKNOWN_PERSON: UNKNOWN_PERSON}
    for row in study.seen_means.iterator(20):
        means = unpacked(row.arrays)
        people = [known.get(who, -abs(who) - _OF_ANOTHER_LAB) for who in means.people.tolist()]
        # A source names a result by its id, which may be another's here.
        row.arrays, row.source = _packed(replace(means, people=np.array(people, int))), ""
        row.save(update_fields=["arrays", "source"])


def _without(means: GroupMeans, gone: Mask) -> GroupMeans:
    """Their ids turn negative, since a restored lab may give them out again."""
    marks = np.where(gone[:, None], means.marks > 0, means.marks)
    return replace(means, people=np.where(gone, -means.people, means.people), marks=marks)


def _packed(means: GroupMeans) -> bytes:
    np.savez_compressed(file := io.BytesIO(), **vars(means))
    return file.getvalue()


def unpacked(arrays: bytes | memoryview) -> GroupMeans:
    return GroupMeans(**np.load(io.BytesIO(arrays)))
