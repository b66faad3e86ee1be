"""Moving a visit's zero or one of its recordings, with all that is on the same clock.

Zero is the first trial if the trials came with dates, and otherwise the earliest recording's start.
"""

from collections.abc import Collection
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction

from processing.alignment.absolute import explain_overlap, localise
from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.signals import Span
from studies.access.models import Study, User
from studies.catalog.models import Trial, Visit
from studies.recordings.models import Recording
from studies.visits.models import Anchor, RecordingTie, Timebase, TrialTie
from studies.visits.ratings import record, recutting
from studies.visits.ties import VisitTies, by_clock, start_of, tie_recording, tie_trials

_KEEP_THEIR_DATES = (Timebase.DATES, Timebase.WALL, Timebase.PLACED)


def _carry(ties: VisitTies, anchors: Collection[Anchor], change: Placement) -> None:
    """Moves all that is on those clocks. `change` gives each old visit time's new one."""
    for anchor in anchors:
        trials = ties.trials_on(anchor)
        for trial in trials:
            trial.onset_s = change.to_visit(trial.onset_s)
            trial.duration_s *= change.stretch
        Trial.objects.bulk_update(trials, ["onset_s", "duration_s"], 200)
        timed = [trial.tie for trial in trials if hasattr(trial, "tie")]
        for tie in timed:
            tie.placement = change.after(tie.placement)
        TrialTie.objects.bulk_update(timed, ["zero_s", "drift_ppm"], 200)
        for kept in ties.visit.kept_ratings.defer("samples"):
            if kept.anchor == anchor and not kept.dated:
                kept.placement = change.after(kept.placement)
                kept.save(update_fields=["zero_s", "drift_ppm"])
        for recording in ties.recordings_on(anchor):
            _move(ties, recording, change.after(recording.placement))


def _move(ties: VisitTies, recording: Recording, placement: Placement) -> None:
    _carry(ties, [recording.pk], placement.after(recording.placement.inverse))
    recording.offset_s, recording.drift_ppm = placement.offset_s, round(placement.drift_ppm, 6)
    recording.save(update_fields=["offset_s", "drift_ppm"])


def move_zero(visit: Visit, moment: datetime | None) -> None:
    """What has a date keeps it, and what counts from zero stays."""
    with recutting(visit):
        old = Visit.objects.values_list("started_at", flat=True).get(pk=visit.pk)
        if moment and old and old != moment:
            ties = VisitTies(visit)
            # Trials of unknown origin may have come from any recording, so then nothing parts.
            unknown = any(not hasattr(trial, "tie") for trial in ties.trials)
            anchors = [*_KEEP_THEIR_DATES, *[Timebase.VISIT] * unknown]
            _carry(ties, anchors, Placement((old - moment).total_seconds()))
        visit.started_at = moment
        visit.save(update_fields=["started_at"])


def place_newcomer(visit: Visit, recording: Recording) -> None:
    """Sets an unsaved recording's offset by its date and time, if it has them."""
    if (start := start_of(recording)) is None:
        return
    visit.refresh_from_db(fields=["started_at"])
    zone = visit.participant.study.time_zone
    moment = localise(start, zone, visit.started_at or start.replace(tzinfo=UTC))
    if visit.started_at is None or (moment < visit.started_at and not counts_from_zero(visit)):
        move_zero(visit, moment)
    recording.offset_s = by_clock(visit, recording).offset_s


def counts_from_zero(visit: Visit) -> bool:
    undated = (not kept.dated for kept in visit.kept_ratings.defer("samples"))
    return visit.trials.exists() or any(undated)


def place(
    recording: Recording, placement: Placement, how: str, user: User, on: Anchor | None = None
) -> None:
    """`on` is the clock that it was matched with; by default that of the trials."""
    with recutting(recording.visit):
        ties = VisitTies(recording.visit)
        if on is None:
            on = ties.of_trials.anchor if ties.trials else Timebase.PLACED
            if ties.follows(on, recording):
                on = Timebase.PLACED
        elif ties.follows(on, recording):
            # It was matched with something that follows it, which must now stay where it is.
            release(ties, recording)
            ties = VisitTies(recording.visit)
            on = ties.anchors[recording] if on == recording.pk else on
        _move(ties, ties.recordings[recording.pk], placement)
        tie_recording(recording, on)
        where = f"{recording} at {placement.offset_s:.3f} s, {placement.drift_ppm:.1f} ppm, {how}"
        record(recording.visit, user, "Placed a recording", where)


@transaction.atomic
def place_by_clock(recording: Recording, user: User) -> None:
    place(recording, by_clock(recording.visit, recording), "by its clock", user)
    RecordingTie.objects.filter(recording=recording).delete()


def release(ties: VisitTies, recording: Recording) -> None:
    """What is on its clock stays where it is, and from now on follows what the recording does."""
    anchor = ties.anchors[recording]
    for kept in ties.visit.kept_ratings.all():
        shared, placement = ties.place_ratings(kept, kept.span(ties.visit))
        if shared == recording:
            kept.anchor, kept.placement = Timebase.PLACED if kept.dated else anchor, placement
            kept.save()
    tie_trials(ties.trials_on(recording.pk), anchor, recording.offset_s)
    for follower in ties.recordings_on(recording.pk):
        tie_recording(follower, anchor)


@transaction.atomic
def save_visit(visit: Visit, started_at: datetime | None, user: User) -> None:
    visit.save(update_fields=["name"] if visit.pk else None)
    move_zero(visit, started_at)
    record(visit, user, "Saved a visit", f"starts at {started_at or 'an unknown time'}")


@transaction.atomic
def set_time_zone(study: Study, zone: str) -> None:
    """Times that name no zone are read again in the new one."""
    stored = study.lock()
    if stored.time_zone != zone:
        with ExitStack() as changing:
            for visit in Visit.objects.of(study).exclude(started_at=None):
                changing.enter_context(recutting(visit))
                _read_in(VisitTies(visit), zone)
            stored.time_zone = zone
            stored.save(update_fields=["time_zone"])
    study.time_zone = zone


def _read_in(ties: VisitTies, zone: str) -> None:
    visit = ties.visit
    assert visit.started_at
    on_the_wall = visit.started_at.astimezone(ZoneInfo(ties.zone)).replace(tzinfo=None)
    try:
        later_s = (localise(on_the_wall, zone, visit.started_at) - visit.started_at).total_seconds()
    except InputError as error:
        raise InputError(f"{visit}: {error}") from None
    starts_s = [row.offset_s for row in ties.recordings_on(Timebase.WALL)]
    starts_s += [trial.onset_s for trial in ties.trials_on(Timebase.WALL)]
    zoned = ties.recordings_on(Timebase.DATES) or ties.trials_on(Timebase.DATES)
    if any(abs(start_s) < 1e-3 for start_s in starts_s) or (starts_s and not zoned):
        # Zero itself was read from a wall clock.
        visit.started_at += timedelta(seconds=later_s)
        visit.save(update_fields=["started_at"])
        _carry(ties, [Timebase.DATES], Placement(-later_s))
    else:
        _carry(ties, [Timebase.WALL], Placement(later_s))


def is_unplaced(recording: Recording) -> bool:
    return not (recording.started_at or recording.offset_s or recording.drift_ppm)


def span_of(recording: Recording) -> Span | None:
    """On the visit clock. Prefetch `channels`."""
    edges = [edge for channel in recording.channels.all() for edge in channel.span_s]
    edges = edges or [recording.visit_time(event["time_s"]) for event in recording.events]
    return (min(edges), max(edges)) if edges else None


def doubt_about(recording: Recording, visit: Visit) -> str:
    """Why its place may be wrong. Prefetch the visit's `trials` and `recordings__channels`."""
    span, trials = span_of(recording), [trial for trial in visit.trials.all() if trial.timed]
    if span and visit.trials.all() and not trials:
        return "The trials have no times yet. Make trials from its events, replacing the old ones."
    if span and trials:
        shown = min(trial.onset_s for trial in trials), max(trial.end_s for trial in trials)
        zone = visit.participant.study.time_zone
        if apart := explain_overlap(span, shown, zone, visit.started_at):
            return apart
    placed_others = not all(map(is_unplaced, visit.recordings.all()))
    if is_unplaced(recording) and (visit.started_at or placed_others):
        return "It does not say when it started, so it is taken to start with the visit."
    return ""


def shared_start(visit: Visit) -> str:
    """What to say, once, of a visit in which nothing has a date or a place of its own."""
    recordings = visit.recordings.all()
    if visit.started_at or len(recordings) < 2 or not all(map(is_unplaced, recordings)):
        return ""
    return "No recording gives its start time, so all start together. Align any that did not."
