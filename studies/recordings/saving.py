"""From what a reader returns to rows: the slow part in scratch space, then a quick save."""

import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from django.db import transaction

from processing import study as plain
from processing.arrays import write_array
from processing.errors import InputError
from processing.layouts.plan import PlacedRecording
from processing.readers.recording import Channel as ReadChannel
from processing.readers.regularise import regularise
from studies.catalog.codes import Codes
from studies.catalog.models import Trial, Visit
from studies.files.store import StagedFile, keep, stage, stage_copy
from studies.recordings.models import OVERALL, Annotation, Channel, Recording


@dataclass(frozen=True)
class StagedRecording:
    """Unsaved rows and their files. It holds no samples, so many fit in memory."""

    row: Recording
    channels: list[tuple[Channel, StagedFile]]
    originals: list[StagedFile]


def stage_recording(placed: PlacedRecording, scratch: Path) -> StagedRecording:
    source = placed.recording
    # Copying, writing and hashing all release the interpreter's lock, and often wait for the disk.
    with ThreadPoolExecutor(3) as pool:
        originals = pool.map(lambda path: stage_copy(path, scratch), placed.originals)
        outcomes = list(pool.map(lambda channel: _stage_channel(channel, scratch), source.channels))
    channels = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
    refusals = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    if refusals and not channels:
        raise InputError(f"{placed.name}: {refusals[0]}")
    recording = Recording(
        name=placed.name,
        format=source.format,
        started_at=source.started_at.isoformat() if source.started_at else "",
        events=[asdict(event) for event in source.events],
        notes=[*source.notes, *(f"Left out: {refusal}" for refusal in refusals)],
        first_time_s=source.first_time_s,
        offset_s=placed.offset_s,
    )
    return StagedRecording(recording, channels, list(originals))


def _stage_channel(channel: ReadChannel, scratch: Path) -> tuple[Channel, StagedFile] | InputError:
    try:
        signal = regularise(channel)
    except InputError as refusal:
        return refusal
    write_array(signal.values, path := scratch / uuid.uuid4().hex)
    row = Channel(
        name=signal.name,
        kind=signal.kind,
        unit=signal.unit,
        rate_hz=signal.rate_hz,
        start_s=signal.start_s,
        samples=len(signal.values),
    )
    return row, stage(path, f"{signal.name}.array")


def save_recording(visit: Visit, staged: StagedRecording) -> Recording:
    study, recording = visit.participant.study, staged.row
    recording.visit = visit
    recording.save()
    recording.originals.set([keep(study, original) for original in staged.originals])
    for channel, array in staged.channels:
        channel.recording, channel.array = recording, keep(study, array)
    Channel.objects.bulk_create(channel for channel, _ in staged.channels)
    return recording


@transaction.atomic
def save_trials(visit: Visit, trials: Sequence[plain.Trial]) -> list[Trial]:
    """Adds trials with their ratings, and any stimulus that the study does not have yet."""
    known = visit.participant.study.lock().stimuli
    stimuli = {stimulus.code: stimulus for stimulus in known.all()}
    spelt = Codes(stimuli).learn
    for code in sorted({spelt(trial.stimulus) for trial in trials} - stimuli.keys()):
        stimuli[code] = known.create(code=code)
    rows = Trial.objects.bulk_create(
        Trial(
            visit=visit,
            stimulus=stimuli[spelt(trial.stimulus)],
            onset_s=trial.onset_s,
            duration_s=trial.duration_s,
            condition=trial.condition,
            role=trial.role,
            emotion=trial.emotion,
            resumed_s=trial.resumed_s,
        )
        for trial in trials
    )
    save_ratings(
        (row, rating) for row, trial in zip(rows, trials, strict=True) for rating in trial.ratings
    )
    return rows


def save_ratings(ratings: Iterable[tuple[Trial, plain.Rating]]) -> None:
    """Replaces what the same rater gave for the same trial and dimension.

    A trace and a single value never replace each other: the value goes on as “valence overall”.
    """
    rows = [Annotation.from_rating(trial, one) for trial, one in ratings if len(one.values)]
    stored = Annotation.objects.filter(trial__in={row.trial_id for row in rows}).defer("trace")
    traced = {_slot(row) for row in (*stored, *rows) if row.value is None}
    displaced = [row for row in stored if row.value is not None and _slot(row) in traced]
    rows = [*(Annotation.from_rating(row.trial, row.rating()) for row in displaced), *rows]
    for row in rows:
        if row.value is not None and _slot(row) in traced:
            row.dimension += OVERALL
    Annotation.objects.bulk_create(
        {_slot(row): row for row in rows}.values(),
        update_conflicts=True,
        unique_fields=["trial", "dimension", "rater"],
        update_fields=[
            "scale_low",
            "scale_high",
            "value",
            "trace",
            "first_s",
            "last_s",
            "checksum",
        ],
    )


def _slot(row: Annotation) -> tuple[int, str, str]:
    return row.trial_id, row.dimension, row.rater
