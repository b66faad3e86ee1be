"""One BIDS session as a visit. Each run counts from its own zero, so they are laid in a row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from processing.kinds import Kind
from processing.layouts.bids_events import RunEvents
from processing.layouts.plan import PlacedRecording, PlannedVisit
from processing.layouts.upload import noting_failure, span_of, with_usable_channels
from processing.readers import group_files, read_group
from processing.readers.recording import Recording
from processing.readers.source import blaming, named
from processing.readers.table import load_table
from processing.readers.units import can_convert, convert
from processing.study import Trial

_BETWEEN_UNDATED_RUNS_S = 60
_CHANNEL_TYPES = {
    **{kind.name: kind for kind in (Kind.EEG, Kind.ECG, Kind.EMG, Kind.EOG, Kind.PPG, Kind.PUPIL)},
    "HEOG": Kind.EOG,
    "VEOG": Kind.EOG,
    "GSR": Kind.EDA,
    "RESP": Kind.RESPIRATION,
    "TEMP": Kind.TEMPERATURE,
    "EYEGAZE": Kind.GAZE,
    "TRIG": Kind.TRIGGER,
}


@dataclass(frozen=True, eq=False)
class BidsRun:
    entities: tuple[str, ...]  # such as task-films, run-1
    recordings: tuple[Path, ...]
    events: RunEvents


def run_of(path: Path) -> tuple[str, ...]:
    """The parts of a file's name that set one clock apart from another."""
    entities = path.name.split("_")[:-1]
    return tuple(entity for entity in entities if entity.startswith(("task-", "acq-", "run-")))


def read_session(
    participant: str, name: str, runs: Sequence[BidsRun], files: Sequence[Path], scratch: Path
) -> PlannedVisit:
    notes = [note for run in runs for note in run.events.notes]
    grouping = group_files(files)
    groups, faults = {group.entry: group for group in grouping.recordings}, dict(grouping.others)
    dates_s = _dates_s(runs, files, notes)
    placed: list[PlacedRecording] = []
    trials: list[Trial] = []
    end_s = -math.inf
    for run in sorted(runs, key=lambda run: dates_s.get(run, 0)):
        own = []
        for path in run.recordings:
            if path in faults:
                notes.append(f"{path.name} was skipped. {faults[path]}")
            elif path in groups:
                with noting_failure(path.name, notes):
                    recording = _as_listed(read_group(groups[path], scratch=scratch), path, files)
                    own.append(
                        PlacedRecording(
                            path.name, with_usable_channels(recording), groups[path].files
                        )
                    )
        spans = [span_of(placed.recording) for placed in own if placed.recording.channels]
        spans += [(trial.start_s, trial.end_s) for trial in run.events.trials]
        first_s = min((first_s for first_s, _ in spans), default=0.0)
        zero_s = dates_s.get(run, 0.0)
        if not dates_s and end_s > -math.inf:
            zero_s = float(math.ceil(end_s - first_s) + _BETWEEN_UNDATED_RUNS_S)
            notes.append(
                f"Nothing dates {' '.join(run.entities)} after the run before it, so its zero was "
                f"put at {zero_s:g} s."
            )
        if run.events.markers:
            markers = Recording("BIDS events", (), run.events.markers)
            own.append(PlacedRecording(" ".join(["Events", *run.entities]), markers, ()))
        placed += [replace(recording, offset_s=zero_s) for recording in own]
        trials += [replace(trial, onset_s=trial.onset_s + zero_s) for trial in run.events.trials]
        end_s = max([end_s, *(zero_s + last_s for _, last_s in spans)])
    return PlannedVisit(participant, name, tuple(placed), tuple(trials), notes=tuple(notes))


def _dates_s(
    runs: Sequence[BidsRun], files: Sequence[Path], notes: list[str]
) -> dict[BidsRun, float]:
    """When each run began after the first, if the session's list of scans says so for all."""
    dates_s: dict[BidsRun, float] = {}
    for path in (file for file in files if file.name.endswith("_scans.tsv")):
        with noting_failure(path.name, notes), blaming(path):
            table = load_table(path, ("filename", "acq_time"))
            scans, dates = (table.texts(table.find(name)) for name in ("filename", "acq_time"))
            # Shared data sets are backdated to before 1925, which `parse_times` refuses.
            began = {
                run_of(Path(scan)): datetime.fromisoformat(date).replace(tzinfo=None)
                for scan, date in reversed(list(zip(scans, dates, strict=True)))
                if date not in ("", "n/a")
            }
            dates_s = {
                run: (began[run.entities] - min(began.values())).total_seconds()
                for run in runs
                if run.entities in began
            }
    if len(set(dates_s.values())) < len(runs):
        return {}
    return {run: began_s - min(dates_s.values()) for run, began_s in dates_s.items()}


def _as_listed(recording: Recording, path: Path, files: Sequence[Path]) -> Recording:
    """With the kinds in the run's list of channels, and without those that it marks as bad."""
    # A shared data set's dates are shifted or blanked, so only the run's own clock counts.
    recording = replace(recording, started_at=None)
    if not (listed := named(f"{path.name.rpartition('_')[0]}_channels.tsv", files)):
        return recording
    table = load_table(listed, ("name", "type", "units"))
    names, types, states = (table.texts(table.find(key)) for key in ("name", "type", "status"))
    kinds = {name: _CHANNEL_TYPES.get(of.upper()) for name, of in zip(names, types, strict=True)}
    bad = [name for name, state in zip(names, states, strict=True) if state == "bad"]
    channels = []
    for channel in (channel for channel in recording.channels if channel.name not in bad):
        kind = kinds.get(channel.name)
        if kind and kind is not channel.kind and can_convert(channel.unit, kind):
            values, unit = convert(channel.values, channel.unit, kind)
            channel = replace(channel, kind=kind, unit=unit, values=values)
        channels.append(channel)
    notes = [f"Left out, as {listed.name} marks them as bad: {', '.join(bad)}."] * bool(bad)
    return replace(recording, channels=tuple(channels), notes=(*recording.notes, *notes))
