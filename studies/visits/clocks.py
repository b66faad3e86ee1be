"""Where a visit's clock reads zero, and where its recordings lie on it.

Zero is the first trial if the trials came with dates, and otherwise the earliest recording's start.
"""

from datetime import UTC, datetime

from django.db import transaction

from processing.alignment.absolute import explain_overlap, localise, offset_by_clock
from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.signals import Span
from studies.access.models import User
from studies.catalog.models import Visit
from studies.recordings.models import Recording
from studies.visits.ratings import record, recutting


def start_of(recording: Recording) -> datetime | None:
    return datetime.fromisoformat(recording.started_at) if recording.started_at else None


def move_zero(visit: Visit, moment: datetime) -> None:
    """For a visit without trials. What has been placed keeps its date and time."""
    if visit.started_at:
        shift_s = (visit.started_at - moment).total_seconds()
        for recording in visit.recordings.all():
            if not is_unplaced(recording):
                recording.offset_s += shift_s
                recording.save(update_fields=["offset_s"])
    visit.started_at = moment
    visit.save()


def is_unplaced(recording: Recording) -> bool:
    return not (recording.started_at or recording.offset_s or recording.drift_ppm)


def place_newcomer(visit: Visit, recording: Recording) -> None:
    """Sets an unsaved recording's offset by its date and time, if it has them."""
    if (start := start_of(recording)) is None:
        return
    zone = visit.participant.study.time_zone
    moment = localise(start, zone, visit.started_at or start.replace(tzinfo=UTC))
    if visit.started_at is None or (moment < visit.started_at and not visit.trials.exists()):
        move_zero(visit, moment)
    recording.offset_s = by_clock(visit, recording).offset_s


def by_clock(visit: Visit, recording: Recording) -> Placement:
    if (start := start_of(recording)) is None:
        raise InputError(f"{recording} does not say when it started.")
    if visit.started_at is None:
        raise InputError("The visit has no date and time yet. Give it one on its page.")
    return Placement(offset_by_clock(start, visit.started_at, visit.participant.study.time_zone))


@transaction.atomic
def place(recording: Recording, placement: Placement, how: str, user: User) -> None:
    recording.offset_s, recording.drift_ppm = placement.offset_s, round(placement.drift_ppm, 6)
    recording.save(update_fields=["offset_s", "drift_ppm"])
    where = f"{recording} at {placement.offset_s:.3f} s, {placement.drift_ppm:.1f} ppm, {how}"
    record(recording.visit, user, "Placed a recording", where)


@transaction.atomic
def save_visit(visit: Visit, started_at: datetime | None, user: User) -> None:
    visit.save()
    with recutting(visit):
        visit.started_at = started_at
        visit.save()
    record(visit, user, "Saved a visit", f"starts at {started_at or 'an unknown time'}")


def span_of(recording: Recording) -> Span | None:
    """On the visit clock. Prefetch `channels`."""
    edges = [edge for channel in recording.channels.all() for edge in channel.span_s]
    edges = edges or [recording.visit_time(event["time_s"]) for event in recording.events]
    return (min(edges), max(edges)) if edges else None


def doubt_about(recording: Recording, visit: Visit) -> str:
    """Why its place may be wrong. Prefetch the visit's `trials` and `recordings__channels`."""
    span, trials = span_of(recording), visit.trials.all()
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
