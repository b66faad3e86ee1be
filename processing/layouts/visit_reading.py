"""Reads one visit's files into its part of the plan."""

from dataclasses import replace
from math import isnan
from pathlib import Path

from processing.alignment.absolute import localise
from processing.errors import InputError
from processing.layouts import trial_timing
from processing.layouts.extents import usable
from processing.layouts.file_contents import recordings_of
from processing.layouts.piece import Piece
from processing.layouts.plan import PlacedRecording, PlannedRatings, PlannedVisit, Question
from processing.layouts.sittings import Share, Sitting
from processing.layouts.visit_clock import VisitClock
from processing.readers.clocks import Clock
from processing.readers.recording import Recording

_ABOUT_RATES = 'A study.json can give a rate too: {"files": {"*ecg.csv": {"rate_hz": 250}}}.'
_ZONE_SETTING = 'a study.json that names your zone, like {"time_zone": "Europe/Dublin"}'


def needs_triggers(share: Share) -> bool:
    log = share.trials
    return bool(log and (isnan(log.trials[0].onset_s) or share.file.answers.clock == "triggers"))


def read_visit(
    sitting: Sitting,
    zone: str | None,
    zone_is_stated: bool,
    logged_before: bool,
    scratch: Path | None,
) -> PlannedVisit:
    """Without `scratch` it is a rehearsal on the files' extents, and has no recordings."""
    known, questions = sitting.known, list[Question]()
    logs = [(share.file, share.trials) for share in sitting.shares if share.trials]
    with_events = logged_before or any(map(needs_triggers, sitting.shares))
    read: dict[Piece, Recording | None] = {}
    for file in (share.file for share in sitting.shares if share.is_recording):
        try:
            pieces = (
                usable(file, recordings_of(file, scratch), with_events, _ABOUT_RATES)
                if scratch
                else []
            )
        except InputError as error:
            questions.append(Question(file.place, str(error)))
        else:
            for number, extent in enumerate(file.extents or ()):
                read[Piece(file, extent)] = pieces[number] if scratch else None

    # UTC is what a study has until someone sets its zone, so it proves nothing.
    unset = not zone_is_stated and zone in (None, "UTC")
    offset = next(
        (log.utc_offset for _, log in logs if log.utc_offset and zone in (None, "UTC")), ""
    )
    zoned = {start.tzinfo is not None for p in read if (start := p.extent.started_at)}
    zoned |= {log.clock is Clock.UTC for _, log in logs if log.started_at}
    if unset and not offset and len(zoned) > 1:
        raise InputError(
            f"Some times of {known.participant} state their zone and others do not. For the times "
            f"with no zone, set the study's time zone, or add {_ZONE_SETTING}."
        )
    clock = VisitClock(sitting, list(read), offset or zone)
    clock.lay_out(logs, logged_before)
    if scratch and logs and not (read or known.recorded or questions):
        clock.notes.append("The visit has no recording.")

    placed: list[PlacedRecording] = []
    for piece in clock.pieces:
        if recording := read[piece]:
            if offset and (start := recording.started_at):
                recording = replace(recording, started_at=localise(start, offset))
            by_date, file = recording.started_at is not None, piece.file
            originals = () if any(one.source == file.place for one in placed) else file.group.files
            placed.append(
                PlacedRecording(
                    piece.name, recording, originals, piece.offset_s, by_date, file.place
                )
            )
    ratings = tuple(
        PlannedRatings(
            share.ratings, share.original, share.file.place, share.file.stimulus, share.replaces
        )
        for share in sitting.shares
        if share.ratings
    )
    return PlannedVisit(
        known.participant,
        known.name,
        tuple(placed),
        trial_timing.merged(trial for schedule in clock.schedules for trial in schedule.trials),
        clock.origin,
        tuple(dict.fromkeys(one.original for one in ratings if one.original)),
        tuple(clock.notes),
        ratings,
        tuple(clock.schedules),
        (*questions, *clock.questions),
    )
