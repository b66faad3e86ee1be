"""From rows to the study that `processing` works on. What has been excluded is left out here."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from django.db.models import F, Q, QuerySet

from processing import study as plain
from studies.access.models import Study
from studies.catalog.models import Participant, Trial, Visit
from studies.recordings.models import Annotation, Channel

_TRACES_AT_ONCE = 32


@dataclass(frozen=True)
class Included:
    """The rows that analyses may use, in an order that does not depend on database ids."""

    people: QuerySet[Participant]
    only_trials: Q = field(default_factory=Q)

    @cached_property
    def visits(self) -> QuerySet[Visit]:
        visits = Visit.objects.filter(participant__in=self.people)
        return visits.order_by("participant__sort_key", "name")

    @cached_property
    def trials(self) -> QuerySet[Trial]:
        own = Q(visit__participant__in=self.people, excluded_reason="")
        return Trial.objects.filter(own & self.only_trials).order_by("onset_s", "stimulus__code")

    @cached_property
    def channels(self) -> QuerySet[Channel]:
        own = Q(recording__visit__participant__in=self.people, excluded_reason="")
        return Channel.objects.filter(own).order_by("name", "array__sha256")

    @cached_property
    def annotations(self) -> QuerySet[Annotation]:
        return Annotation.objects.filter(trial__in=self.trials).order_by("dimension", "rater")


def included(study: Study, participants: Collection[str] = ()) -> Included:
    """No codes means everyone."""
    people = study.participants.filter(excluded_reason="", consent=Participant.Consent.GIVEN)
    return Included(people.filter(code__in=participants) if participants else people)


def load_study(rows: Included, with_ratings: bool = True) -> plain.Study:
    """Signals are mapped, not read, so this is quick however long the recordings are."""
    ratings, trials, signals = defaultdict(list), defaultdict(list), defaultdict(list)
    for trial_id, rating in _ratings(rows.annotations) if with_ratings else ():
        ratings[trial_id].append(rating)
    with_media = rows.trials.annotate(media=F("stimulus__original__sha256"))
    for trial in with_media.select_related("stimulus"):
        trials[trial.visit_id].append(
            plain.Trial(
                stimulus=trial.stimulus.code,
                onset_s=trial.onset_s,
                duration_s=trial.duration_s,
                condition=trial.condition,
                role=plain.TrialRole(trial.role),
                ratings=tuple(ratings[trial.pk]),
                emotion=trial.emotion,
                resumed_s=trial.resumed_s,
                media=trial.media or "",
            )
        )
    excluded, shown = defaultdict(list), Trial.objects.filter(role=plain.TrialRole.STIMULUS)
    for row in shown.filter(visit__in=rows.visits).exclude(excluded_reason="").order_by("onset_s"):
        times = plain.Trial("", row.onset_s, row.duration_s, resumed_s=row.resumed_s)
        excluded[row.visit_id].append(times)
    for channel in readable(rows.channels):
        signals[channel.recording.visit_id].append(channel.signal())
    return plain.Study(
        tuple(
            plain.Visit(
                visit.participant.code,
                visit.name,
                tuple(signals[visit.pk]),
                tuple(trials[visit.pk]),
                visit.participant.attributes,
                visit.started_at,
                tuple(excluded[visit.pk]),
            )
            for visit in rows.visits.select_related("participant")
        )
    )


def _ratings(annotations: QuerySet[Annotation]) -> Iterator[tuple[int, plain.Rating]]:
    """With each one's trial. Equal times are kept once: a long film's traces are megabytes each."""
    clocks: dict[bytes, bytes] = {}
    for annotation in annotations.iterator(_TRACES_AT_ONCE):
        rating = annotation.rating()
        if rating.times_s is not None:
            clock = rating.times_s.tobytes()
            times_s = np.frombuffer(clocks.setdefault(clock, clock), rating.times_s.dtype)
            rating = replace(rating, times_s=times_s, values=rating.values.copy())
        yield annotation.trial_id, rating


def readable(channels: QuerySet[Channel]) -> QuerySet[Channel]:
    """Fetches all that `Channel.signal` needs in two queries."""
    return (
        channels.select_related("recording", "array")
        .defer("recording__events", "recording__notes")
        .prefetch_related("edits")
    )
