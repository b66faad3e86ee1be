"""Keeps a visit's ratings whole, and its trials' ratings in step with them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction

from processing import study as plain
from processing.errors import InputError
from studies.access import audit
from studies.access.models import User
from studies.catalog.codes import Codes
from studies.catalog.codes_in_names import stimulus_in
from studies.catalog.models import Trial, Visit
from studies.files.store import release_unused
from studies.recordings.models import Annotation
from studies.recordings.saving import OVERALL, save_ratings
from studies.visits.models import KeptRatings

if TYPE_CHECKING:
    from processing.readers.ratings_trace import ReadRatings

_Slot = tuple[int, str, str, bool]


@dataclass
class _Cut:
    """What the kept ratings give to the trials as they now stand."""

    ratings: dict[tuple[_Slot, str], tuple[Trial, plain.Rating]] = field(default_factory=dict)
    emotions: dict[int, str] = field(default_factory=dict)
    sources: list[KeptRatings] = field(default_factory=list)


def _identity(row: Annotation) -> tuple[_Slot, str]:
    slot = row.trial_id, row.dimension.removesuffix(OVERALL), row.rater, row.value is None
    return slot, row.checksum


def _cut(visit: Visit) -> _Cut:
    cut = _Cut(sources=list(KeptRatings.objects.filter(visit=visit)))
    if not cut.sources:
        return cut
    from processing.alignment.ratings import attach_ratings

    rows = list(Trial.objects.filter(visit=visit).select_related("stimulus"))
    trials = tuple(
        plain.Trial(row.stimulus.code, row.onset_s, row.duration_s, resumed_s=row.resumed_s)
        for row in rows
    )
    shown, zone = Codes(trial.stimulus for trial in trials), visit.participant.study.time_zone
    for kept in cut.sources:
        code = kept.stimulus or stimulus_in(kept.name, shown, visit.participant.code)
        if not trials or (code and code not in shown):
            kept.notes = [f"It waits for {f'a trial of {code}' if code else 'trials'}."]
            continue
        try:
            file = _without_strange_labels(kept.file(), shown)
            if not code and visit.participant.code in shown:
                # The 1 of sub_1.csv is the participant, and must not be taken for stimulus 1.
                file = replace(file, name="This file")
            trials, kept.notes = attach_ratings(
                trials, file, visit.started_at, zone, shown.learn(code)
            )
        except InputError as error:
            kept.notes = [str(error)]
    for row, trial in zip(rows, trials, strict=True):
        cut.emotions[row.pk] = trial.emotion
        for rating in trial.ratings:
            cut.ratings[_identity(Annotation.from_rating(row, rating))] = row, rating
    return cut


def _without_strange_labels(file: "ReadRatings", shown: Codes) -> "ReadRatings":
    """A log on one running clock may number its videos. Then its times alone say where it goes."""
    if any(trace.times_s is None or shown.within(trace.stimulus) for trace in file.traces):
        return file
    pieces = defaultdict(list)
    for trace in file.traces:
        pieces[trace.dimension, trace.rater].append(trace)
    joined = []
    for parts in pieces.values():
        times_s, values = np.hstack([np.array([part.times_s, part.values]) for part in parts])
        order = np.argsort(times_s)
        owners = np.repeat(np.arange(len(parts)), [len(part.values) for part in parts])[order]
        # Clocks that each start again would take turns from one sample to the next.
        turns = np.count_nonzero(np.diff(owners))
        if len(parts) < 2 or turns > len(owners) / 10 or not np.diff(times_s[order]).all():
            return file
        joined.append(replace(parts[0], times_s=times_s[order], values=values[order], stimulus=""))
    return replace(file, traces=tuple(joined))


@contextmanager
def recutting(visit: Visit) -> Iterator[None]:
    """Wraps any change to a visit's trials, clock or kept ratings.

    A trial's rating that equals what the files gave before the change follows the files. Any
    other was typed in or collected, and stays.
    """
    with transaction.atomic():
        before = _cut(visit)
        yield
        after = _cut(visit)
        stored = Annotation.objects.filter(trial__visit=visit).defer("trace")
        ids = {_identity(row): row.pk for row in stored}
        gone = (ids.keys() & before.ratings.keys()) - after.ratings.keys()
        Annotation.objects.filter(pk__in=[ids[identity] for identity in gone]).delete()
        taken = {slot for slot, _ in ids.keys() - gone}
        save_ratings(pair for (slot, _), pair in after.ratings.items() if slot not in taken)
        for trial in Trial.objects.filter(visit=visit):
            old, new = before.emotions.get(trial.pk, ""), after.emotions.get(trial.pk, "")
            if trial.emotion == old != new:
                Trial.objects.filter(pk=trial.pk).update(emotion=new)
        KeptRatings.objects.bulk_update(after.sources, ["notes"])


def keep_ratings(visit: Visit, file: "ReadRatings", name: str, stimulus: str) -> KeptRatings | None:
    """None if the visit already has exactly these."""
    kept = KeptRatings.from_file(visit, replace(file, name=name))
    kept.stimulus = stimulus
    facts = (kept.name, kept.stimulus, kept.traces, kept.emotions, kept.samples)
    for old in visit.kept_ratings.filter(name=name):
        if (old.name, old.stimulus, old.traces, old.emotions, bytes(old.samples or b"")) == facts:
            return None
    kept.save()
    return kept


def place_ratings(kept: KeptRatings, user: User) -> None:
    """Saves a changed offset or stimulus."""
    with recutting(kept.visit):
        kept.save()
        record(kept.visit, user, "Moved ratings", f"{kept.name} by {kept.offset_s:g} s")


def remove_ratings(kept: KeptRatings, user: User) -> None:
    with recutting(kept.visit):
        record(kept.visit, user, "Removed ratings", kept.name)
        kept.delete()
        if kept.original:
            kept.original.delete()
        release_unused(kept.visit.participant.study)


@transaction.atomic
def type_rating(trial: Trial, rating: plain.Rating, user: User) -> None:
    save_ratings([(trial, rating)])
    record(trial.visit, user, "Typed in a rating", f"{rating.dimension} of {trial}")


def remove_annotation(row: Annotation, user: User) -> None:
    visit = row.trial.visit
    if _identity(row) in _cut(visit).ratings:
        raise InputError("This rating comes from a file. Remove the file on the visit's page.")
    with recutting(visit):
        record(visit, user, "Removed a rating", f"{row.dimension} of {row.trial}")
        row.delete()


def record(visit: Visit, user: User | None, action: str, detail: str) -> None:
    person = visit.participant
    audit.record(person.study, user, action, f"{visit}: {detail}", person.pk)
