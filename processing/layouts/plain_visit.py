"""One visit of a plain study: its recordings, trials and ratings put on one clock."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from processing.alignment.absolute import explain_overlap, localise, offset_by_clock
from processing.alignment.ratings import attach_ratings
from processing.errors import InputError
from processing.layouts.description import StudyDescription
from processing.layouts.plan import PlacedRecording, PlannedVisit
from processing.layouts.trial_sheet import VisitTrials
from processing.layouts.upload import noting_failure, with_usable_channels
from processing.readers import group_files, read_group
from processing.readers.file_names import refusal
from processing.readers.ratings_trace import ReadRatings, Trace
from processing.readers.recording import Recording
from processing.signals import Span
from processing.study import Rating, Scale

_Rated = TypeVar("_Rated", Rating, Trace)
_ZONE_SETTING = 'a study.json that names your zone, like {"time_zone": "Europe/Dublin"}'
_RATE_SETTING = 'A study.json can give a rate: {"recordings": {"*ecg.csv": {"rate_hz": 250}}}.'


@dataclass(frozen=True, eq=False)
class VisitFiles:
    trials: VisitTrials
    time_zone: str | None
    all_visits: Sequence["VisitFiles"] = field(repr=False)  # this participant's
    recordings: list[Path] = field(default_factory=list)
    unsorted: list[Path] = field(default_factory=list)  # only their dates tell whose they are
    # Each with its original, unless that holds other people's ratings too.
    ratings: list[tuple[ReadRatings, Path | None]] = field(default_factory=list)


def read_visit(
    files: VisitFiles, description: StudyDescription, scales: Mapping[str, Scale], scratch: Path
) -> PlannedVisit:
    sheet, time_zone, notes = files.trials, files.time_zone, list[str]()
    recordings = list(_read_recordings(files.recordings, description, scratch, notes))
    for found in _read_recordings(files.unsorted, description, scratch, notes):
        start = found.recording.started_at
        with noting_failure(found.name, notes):
            if not start or files in visits_met(files.all_visits, start, _span(found.recording)):
                recordings.append(found)
    starts = [start for placed in recordings if (start := placed.recording.started_at)]
    zone = time_zone or _zone_without_a_setting(sheet, starts)
    origin = sheet.started_at
    if origin is None and starts:
        origin = min(starts, key=lambda start: _ordering(start, zone))

    placed = []
    for recording in recordings:
        with noting_failure(recording.name, notes):
            placed.append(_place(recording, sheet, origin, zone, notes))
    trials, attached = sheet.trials, []
    for file, original in files.ratings:
        with noting_failure(file.name, notes):
            trials, remarks = attach_ratings(trials, file, origin, time_zone)
            notes += remarks
            attached.append((replace(file, traces=_scaled(file.traces, scales)), original))
    if not placed:
        notes.append("The visit has no recording.")
    walls = {start.tzinfo is None for start in starts} | {sheet.by_wall_clock}
    if zone == "UTC" and not description.time_zone and {True, False} <= walls:
        # UTC is what a study has until someone sets its zone, so it proves nothing.
        raise InputError(
            f"Some times of {sheet.participant} state their zone and others do not. Set the "
            f"study's time zone, or add {_ZONE_SETTING}."
        )
    dated = origin is not None and (origin.tzinfo is not None or time_zone is not None)
    return PlannedVisit(
        sheet.participant,
        sheet.name,
        tuple(placed),
        tuple(replace(trial, ratings=_scaled(trial.ratings, scales)) for trial in trials),
        localise(origin, time_zone) if origin and dated else None,
        tuple(original for _, original in attached if original),
        tuple(notes),
        tuple(attached),
    )


def visits_met(visits: Sequence[VisitFiles], start: datetime, span: Span) -> list[VisitFiles]:
    """Of visits that all have a date, those that a file overlaps, or else the nearest."""

    def gap_s(visit: VisitFiles) -> float:
        origin = visit.trials.started_at or start
        offset_s = offset_by_clock(start, origin, visit.time_zone or "UTC")
        return max(span[0] + offset_s - visit.trials.trials[-1].end_s, -span[1] - offset_s)

    return [visit for visit in visits if gap_s(visit) < 0] or [min(visits, key=gap_s)]


def _read_recordings(
    paths: Sequence[Path], description: StudyDescription, scratch: Path, notes: list[str]
) -> Iterator[PlacedRecording]:
    grouping = group_files(paths)
    notes += [f"{why} It was skipped." for path, why in grouping.others if not refusal(path)]
    for group in grouping.recordings:
        with noting_failure(group.name, notes):
            options = description.read_options(group.entry)
            recording = with_usable_channels(read_group(group, options, scratch), _RATE_SETTING)
            yield PlacedRecording(group.name, recording, group.files)


def _zone_without_a_setting(sheet: VisitTrials, starts: Sequence[datetime]) -> str | None:
    """Wall clocks can be compared in any zone, but not with a time that states its own."""
    moments = [*starts, *filter(None, [sheet.started_at])]
    if len({moment.tzinfo is None for moment in moments}) < 2:
        return "UTC"
    if sheet.started_at and sheet.started_at.tzinfo is None:
        raise InputError(
            f"The trials of {sheet.participant} have times with no zone, but a recording's clock "
            f"is in UTC. Add {_ZONE_SETTING}, or write the times with their offset."
        )
    return None


def _ordering(start: datetime, zone: str | None) -> tuple[bool, datetime]:
    """Earliest first; a wall clock that cannot be compared with the others comes last."""
    if start.tzinfo is None and zone is None:
        return True, start.replace(tzinfo=UTC)
    return False, localise(start, zone, near=start.replace(tzinfo=UTC))


def _place(
    placed: PlacedRecording,
    sheet: VisitTrials,
    origin: datetime | None,
    zone: str | None,
    notes: list[str],
) -> PlacedRecording:
    recording, offset_s = placed.recording, 0.0
    if recording.started_at and origin:
        offset_s = offset_by_clock(recording.started_at, origin, zone)
    elif sheet.started_at:
        raise InputError(
            "The trials are timed by date, but it does not say when it started. Upload it on its "
            "own and place it by markers or by hand."
        )
    if not sheet.trials or not recording.channels:
        return replace(placed, offset_s=offset_s)

    trials = (sheet.trials[0].onset_s, sheet.trials[-1].end_s)
    start_s, end_s = _span(recording)

    def misses(shift_s: float) -> str | None:
        at = origin if origin and origin.tzinfo else None
        return explain_overlap((start_s + shift_s, end_s + shift_s), trials, zone, at)

    if own_s := recording.first_time_s:
        if misses(offset_s) and not misses(own_s):
            notes.append(
                f"{placed.name} meets the trials only by its own time column, so that was used."
            )
            offset_s = own_s
        elif abs(own_s) > 1:
            notes.append(
                f"{placed.name}: its time column starts at {own_s:g} s. The trials were counted "
                "from its first row."
            )
    if problem := misses(offset_s):
        notes.append(f"{placed.name}: {problem}")
    return replace(placed, offset_s=offset_s)


def _span(recording: Recording) -> Span:
    edges = []
    for channel in recording.channels:
        if channel.times_s is not None and len(channel.times_s):
            edges += [float(channel.times_s[0]), float(channel.times_s[-1])]
        elif channel.rate_hz:
            edges += [channel.start_s, channel.start_s + len(channel.values) / channel.rate_hz]
    return min(edges, default=0.0), max(edges, default=0.0)


def _scaled(ratings: Sequence[_Rated], scales: Mapping[str, Scale]) -> tuple[_Rated, ...]:
    return tuple(replace(r, scale=r.scale or scales.get(r.dimension)) for r in ratings)
