"""Which clock each of a visit's recordings and trials is on, so that it can follow that clock."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from processing.alignment.absolute import offset_by_clock
from processing.alignment.placement import Placement
from processing.alignment.rating_clock import DeviceClock, RatedSpan
from processing.errors import InputError
from studies.catalog.models import Trial, Visit
from studies.recordings.models import Recording
from studies.visits.models import Anchor, KeptRatings, RecordingTie, Timebase, TrialTie


def start_of(recording: Recording) -> datetime | None:
    return datetime.fromisoformat(recording.started_at) if recording.started_at else None


def by_clock(visit: Visit, recording: Recording) -> Placement:
    if (start := start_of(recording)) is None:
        raise InputError(f"{recording} does not say when it started.")
    if visit.started_at is None:
        raise InputError("The visit has no date and time yet. Give it one on its page.")
    return Placement(offset_by_clock(start, visit.started_at, visit.participant.study.time_zone))


def timebase_of(moment: datetime) -> Timebase:
    return Timebase.DATES if moment.tzinfo else Timebase.WALL


def tie_recording(recording: Recording, anchor: Anchor) -> None:
    tie = RecordingTie.objects.filter(recording=recording).first() or RecordingTie()
    tie.recording, tie.anchor = recording, anchor
    tie.save()


def tie_trials(trials: Iterable[Trial], anchor: Anchor, zero_s: float = 0.0) -> None:
    ties = [TrialTie(trial=trial, zero_s=zero_s) for trial in trials]
    for tie in ties:
        tie.anchor = anchor
    TrialTie.objects.filter(trial__in=[tie.trial for tie in ties]).delete()
    TrialTie.objects.bulk_create(ties)


class VisitTies:
    """A visit as the database holds it now."""

    def __init__(self, visit: Visit) -> None:
        self.visit = Visit.objects.select_related("participant__study").get(pk=visit.pk)
        self.zone = self.visit.participant.study.time_zone
        rows = self.visit.recordings.select_related("tie").prefetch_related("channels")
        self.recordings = {row.pk: row for row in rows}
        self.trials = list(self.visit.trials.select_related("tie", "stimulus"))
        self.anchors = {row: self._anchor_of(row) for row in rows}

    def trials_on(self, anchor: Anchor) -> list[Trial]:
        return [trial for trial in self.trials if _tie_of(trial).anchor == anchor]

    def recordings_on(self, anchor: Anchor) -> list[Recording]:
        return [row for row, own in self.anchors.items() if own == anchor]

    def follows(self, anchor: Anchor, recording: Recording) -> bool:
        """Whether what is on `anchor` moves when `recording` does."""
        while isinstance(anchor, int) and anchor != recording.pk:
            anchor = self.anchors[self.recordings[anchor]]
        return anchor == recording.pk

    @cached_property
    def of_trials(self) -> TrialTie:
        """The clock that the trials have in common: a recording's, if any came from its events."""
        ties = [_tie_of(trial) for trial in self.trials] or [TrialTie(timebase=Timebase.VISIT)]
        return next((tie for tie in ties if tie.follows_id), ties[0])

    def place_ratings(
        self, kept: KeptRatings, span: RatedSpan | None
    ) -> tuple[Recording | None, Placement]:
        """The recording whose clock the file is on, if any, and where that puts its times."""
        if span is None:
            return None, Placement()
        clocks = self.clocks
        if kept.anchor != Timebase.AUTOMATIC:
            chosen = self.recordings.get(kept.follows_id or 0)
            if chosen and span.dated:
                return chosen, span.placement_on(clocks[chosen])
            return chosen, kept.placement
        source = self.recordings.get(self.of_trials.follows_id or 0)
        in_seconds = self.of_trials.anchor == Timebase.VISIT
        of_trials = clocks[source] if source else None
        shared = span.shared_clock([*clocks.values()], of_trials, in_seconds)
        for row, clock in clocks.items():
            if clock is shared:
                return row, span.placement_on(clock)
        return None, Placement() if span.dated else self.of_trials.placement

    def ran_elsewhere(self, span: RatedSpan, placement: Placement) -> Recording | None:
        """A recording that starts and stops with the ratings, unless one lies where they do."""
        apart_s = {
            row: abs(span.placement_on(clock).offset_s - placement.offset_s)
            for row, clock in self.clocks.items()
            if span.ran_with(clock)
        }
        return next(iter(apart_s)) if min(apart_s.values(), default=0) > 1 else None

    @cached_property
    def clocks(self) -> dict[Recording, DeviceClock]:
        clocks = {}
        for row in self.recordings.values():
            edges = [row.file_time(edge) for one in row.channels.all() for edge in one.span_s]
            span = min(edges, default=0.0), max(edges, default=0.0)
            clocks[row] = DeviceClock(row.placement, span, row.first_time_s, self._by_date_s(row))
        return clocks

    def _by_date_s(self, recording: Recording) -> float | None:
        try:
            return by_clock(self.visit, recording).offset_s
        except InputError:
            return None

    def _anchor_of(self, recording: Recording) -> Anchor:
        """One that nobody has aligned is where its date or its time column put it."""
        if tie := getattr(recording, "tie", None):
            return tie.anchor
        start, by_date_s = start_of(recording), self._by_date_s(recording)
        if start and by_date_s is not None:
            by_date = abs(recording.offset_s - by_date_s) < 1e-3 and not recording.drift_ppm
            return timebase_of(start) if by_date else Timebase.PLACED
        unmoved = recording.offset_s in (0, recording.first_time_s) and not recording.drift_ppm
        return Timebase.VISIT if unmoved else Timebase.PLACED


def _tie_of(trial: Trial) -> TrialTie:
    return getattr(trial, "tie", None) or TrialTie()
