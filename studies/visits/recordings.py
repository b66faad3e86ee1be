"""Moving a visit's recordings, renaming their channels, and removing them or the whole visit."""

from collections.abc import Mapping
from datetime import timedelta
from itertools import groupby
from operator import attrgetter

from django.db import transaction

from processing.alignment.placement import Placement
from processing.errors import InputError
from studies.access.models import User
from studies.catalog.models import Trial, Visit
from studies.files.store import release_unused
from studies.recordings.models import Channel, Recording
from studies.visits import clocks
from studies.visits.models import Misfiling, RecordingTie, Timebase
from studies.visits.ratings import record, recutting
from studies.visits.ties import VisitTies, tie_trials
from studies.visits.trials import refuse_overlap


def move_recording(recording: Recording, to: Visit, user: User) -> None:
    """The trials that were made from its events go with it. Rating files stay."""
    source = recording.visit
    with recutting(to), recutting(source):
        ties = VisitTies(source)
        trials, was = ties.trials_on(recording.pk), ties.recordings[recording.pk].placement
        clocks.release(ties, recording)
        RecordingTie.objects.filter(recording=recording).delete()
        recording.offset_s = (
            recording.first_time_s if was == Placement(recording.first_time_s) else 0
        )
        recording.drift_ppm = 0
        clocks.place_newcomer(to, recording)
        recording.visit = to
        recording.save(update_fields=["visit", "offset_s", "drift_ppm"])
        change = recording.placement.after(was.inverse)
        for trial in trials:
            trial.visit, trial.onset_s = to, change.to_visit(trial.onset_s)
            trial.duration_s *= change.stretch
        Trial.objects.bulk_update(trials, ["visit", "onset_s", "duration_s"], 200)
        tie_trials(trials, recording.pk, recording.offset_s)
        refuse_overlap(to)
        _start_with_what_is_left(source)
        if to.participant != source.participant:
            Misfiling.objects.get_or_create(owner=to.participant, under=source.participant)
        record(source, user, "Moved a recording away", recording.name)
        record(to, user, "Moved a recording in", recording.name)


def remove_recording(recording: Recording, user: User) -> None:
    visit = recording.visit
    with recutting(visit):
        record(visit, user, "Removed a recording", recording.name)
        clocks.release(VisitTies(visit), recording)
        recording.delete()
        _start_with_what_is_left(visit)
        release_unused(visit.participant.study)


def _start_with_what_is_left(visit: Visit) -> None:
    """A file of another day must not leave its date behind as the visit's zero."""
    if clocks.counts_from_zero(visit):
        return
    ties = VisitTies(visit)
    dated = (*ties.recordings_on(Timebase.DATES), *ties.recordings_on(Timebase.WALL))
    first_s = min((row.offset_s for row in dated), default=0)
    if ties.visit.started_at and first_s > 0:
        clocks.move_zero(visit, ties.visit.started_at + timedelta(seconds=first_s))


@transaction.atomic
def rename_channels(
    recording: Recording, names: Mapping[int, str], everywhere: bool, user: User
) -> None:
    """`names` are by channel id. `everywhere` takes in recordings with the same channels."""
    own = list(recording.channels.all())
    new = [names.get(channel.pk, channel.name) for channel in own]
    if len({name.casefold() for name in new}) < len({one.name.casefold() for one in own}):
        raise InputError("Two channels would have the same name.")
    study = recording.visit.participant.study
    rows = Recording.objects.of(study) if everywhere else Recording.objects.filter(pk=recording.pk)
    changed = []
    all_channels = Channel.objects.filter(recording__in=rows).order_by("recording_id", "pk")
    for _, together in groupby(all_channels, attrgetter("recording_id")):
        channels = list(together)
        if [(one.name, one.kind) for one in channels] == [(one.name, one.kind) for one in own]:
            for channel, name in zip(channels, new, strict=True):
                channel.name = name
            changed += channels
    Channel.objects.bulk_update(changed, ["name"], 200)
    record(recording.visit, user, "Renamed channels", f"{recording}: {', '.join(new)}")


@transaction.atomic
def remove_visit(visit: Visit, user: User) -> None:
    record(visit, user, "Removed a visit", "with its recordings, trials and ratings")
    visit.delete()
    release_unused(visit.participant.study)
