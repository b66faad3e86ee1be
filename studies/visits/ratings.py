"""Keeps a visit's ratings whole, and its trials' ratings in step with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import Q

from processing import study as plain
from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.layouts.codes_in_names import stimulus_in
from processing.layouts.rated_trials import rate_trials, rated_again
from processing.readers.ratings_trace import ReadRatings
from studies.access import audit
from studies.access.models import User
from studies.catalog.codes import Codes
from studies.catalog.models import Trial, Visit
from studies.catalog.withdrawn_codes import WithdrawnCodes, unmistakable
from studies.files.store import release_unused
from studies.recordings.models import Annotation
from studies.recordings.saving import save_ratings
from studies.visits.models import Anchor, KeptRatings, Timebase
from studies.visits.ties import VisitTies

_Slot = tuple[int, str, str, bool]
_BEING_RECUT = ContextVar[frozenset[int]]("visits being recut", default=frozenset())


@dataclass
class _Cut:
    """What the kept ratings give to the trials as they now stand."""

    ratings: dict[tuple[_Slot, str], tuple[Trial, plain.Rating]] = field(default_factory=dict)
    emotions: dict[int, str] = field(default_factory=dict)
    sources: list[KeptRatings] = field(default_factory=list)


def _identity(row: Annotation) -> tuple[_Slot, str]:
    slot = row.trial_id, row.base_dimension, row.rater, row.value is None
    return slot, row.checksum


def _cut(visit: Visit) -> _Cut:
    cut = _Cut(sources=list(KeptRatings.objects.filter(visit=visit)))
    if not cut.sources:
        return cut
    ties = VisitTies(visit)
    visit, rows = ties.visit, ties.trials
    trials = tuple(
        plain.Trial(row.stimulus.code, row.onset_s, row.duration_s, resumed_s=row.resumed_s)
        for row in rows
    )
    who, zone = visit.participant.code, visit.participant.study.time_zone
    shown = Codes(trial.stimulus for trial in trials)
    for kept in cut.sources:
        span = kept.span(visit)
        shared, placement = ties.place_ratings(kept, span)
        trials, kept.notes = rate_trials(
            trials, kept.file(), who, kept.stimulus, visit.started_at, zone, placement
        )
        decided = shared or kept.stimulus or stimulus_in(kept.name, shown, who)
        undecided = trials and not decided and kept.anchor == Timebase.AUTOMATIC
        if span and undecided and (other := ties.ran_elsewhere(span, placement)):
            kept.notes.append(
                f"It is as long as {other}, which starts at another time. If they were "
                "recorded together, choose that clock."
            )
    for row, trial in zip(rows, trials, strict=True):
        cut.emotions[row.pk] = trial.emotion
        for rating in trial.ratings:
            cut.ratings[_identity(Annotation.from_rating(row, rating))] = row, rating
    return cut


@contextmanager
def recutting(visit: Visit) -> Iterator[None]:
    """Wraps any change to a visit's trials, clock or kept ratings.

    A trial's rating that equals what the files gave before the change follows the files. Any
    other was typed in or collected, and stays.
    """
    if visit.pk in _BEING_RECUT.get():
        yield
        return
    with transaction.atomic():
        visit.participant.study.lock()
        before, token = _cut(visit), _BEING_RECUT.set(_BEING_RECUT.get() | {visit.pk})
        try:
            yield
        finally:
            _BEING_RECUT.reset(token)
        after = _cut(visit)
        if not (before.sources or after.sources):
            return
        here_or_gone = Q(trial__visit=visit) | Q(trial__in=before.emotions)
        stored = Annotation.objects.filter(here_or_gone).defer("trace")
        ids = {_identity(row): row.pk for row in stored}
        gone = (ids.keys() & before.ratings.keys()) - after.ratings.keys()
        Annotation.objects.filter(pk__in=[ids[identity] for identity in gone]).delete()
        taken = {slot for slot, _ in ids.keys() - gone}
        save_ratings(pair for (slot, _), pair in after.ratings.items() if slot not in taken)
        for trial in Trial.objects.filter(Q(visit=visit) | Q(pk__in=before.emotions)):
            old, new = before.emotions.get(trial.pk, ""), after.emotions.get(trial.pk, "")
            if trial.emotion == old != new:
                Trial.objects.filter(pk=trial.pk).update(emotion=new)
        KeptRatings.objects.bulk_update(after.sources, ["notes"])


def keep_ratings(
    visit: Visit, file: ReadRatings, name: str, stimulus: str, old: KeptRatings | None = None
) -> KeptRatings | None:
    """None if the visit already has exactly these. They take the place, and the clock, of `old`."""
    if raters := {trace.rater for trace in file.traces} - {""}:
        study = visit.participant.study
        WithdrawnCodes(study).refuse(*unmistakable(study, raters))
    kept = KeptRatings.from_file(visit, replace(file, name=name))
    kept.stimulus = stimulus
    facts = (kept.stimulus, kept.traces, kept.emotions, kept.samples)
    for twin in visit.kept_ratings.filter(name=name):
        if (twin.stimulus, twin.traces, twin.emotions, bytes(twin.samples or b"")) == facts:
            return None
    if old:
        kept.offset_s, kept.anchor, kept.placement = old.offset_s, old.anchor, old.placement
        remove_ratings(old, None)
    kept.save()
    return kept


def as_rated(kept: KeptRatings, stimuli: Codes) -> ReadRatings:
    """With the stimulus that its name or the researcher gives on each of its traces."""
    code = kept.stimulus or stimulus_in(kept.name, stimuli, kept.visit.participant.code)
    file = kept.file(0)
    return file.with_entries(replace(t, stimulus=t.stimulus or code) for t in file.traces)


def rates_the_same(new: KeptRatings, old: KeptRatings) -> bool:
    """Whether `new` gives everything that `old` does, so that only one of them can be used."""
    stimuli = Codes.of(new.visit.participant.study.stimuli)
    again = rated_again(as_rated(old, stimuli).traces, as_rated(new, stimuli).traces)
    return bool(again) and all(again)


def place_ratings(kept: KeptRatings, user: User, on: Anchor | None = None) -> None:
    """Saves a changed offset or stimulus and, with `on`, the clock that its times are on."""
    with recutting(kept.visit):
        if on is not None and on != kept.anchor:
            ties = VisitTies(kept.visit)
            kept.anchor, kept.placement, span = on, Placement(), kept.span(ties.visit)
            if span and isinstance(on, int):
                kept.placement = span.placement_on(ties.clocks[ties.recordings[on]])
        kept.save()
        record(kept.visit, user, "Moved ratings", f"{kept.name} by {kept.offset_s:g} s")


def use_instead(kept: KeptRatings, user: User) -> None:
    """Removes the files that rate the same."""
    with recutting(kept.visit):
        for old in kept.visit.kept_ratings.exclude(pk=kept.pk):
            if rates_the_same(kept, old):
                remove_ratings(old, user)


def remove_ratings(kept: KeptRatings, user: User | None) -> None:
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
