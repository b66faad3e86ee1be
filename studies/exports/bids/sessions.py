"""One visit as a BIDS session. Its files share the visit's clock."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from processing.kinds import Kind
from processing.signals import Event
from studies.catalog.models import Trial
from studies.exports.bids.files import Folder, column_names, labels
from studies.recordings.models import Annotation, Channel, Recording

_STANDARD_COLUMNS = {"ppg": "cardiac", "respiration": "respiratory"}
_MOST_KINDS_IN_A_NAME = 3

EVENT_COLUMNS: dict[str, tuple[Any, dict[str, Any]]] = {
    "onset": (float, {"Description": "On the visit's clock", "Units": "s"}),
    "duration": (float, {"Description": "Length", "Units": "s"}),
    "trial_type": (str, {"Description": "stimulus, baseline, filler, or a device's marker"}),
    "trial": (int, {"Description": "The trial's number in this session"}),
    "stimulus": (str, {"Description": "The code of what was shown"}),
    "clip_time": (float, {"Description": "Into the stimulus; over 0 if resumed", "Units": "s"}),
    "condition": (str, {"Description": "The trial's condition"}),
    "emotion": (str, {"Description": "The emotion that the participant named"}),
    "marker": (str, {"Description": "A marker's label"}),
}
RATING_COLUMNS: dict[str, tuple[Any, dict[str, Any]]] = {
    "trial": (int, {"Description": "As in the events file"}),
    "stimulus": EVENT_COLUMNS["stimulus"],
    "dimension": (str, {"Description": "What was rated"}),
    "rater": (str, {"Description": "n/a: the participant"}),
    "scale_low": (float, {"Description": "The scale's low end; n/a if it has none"}),
    "scale_high": (float, {"Description": "The scale's high end; n/a if it has none"}),
    "clip_time": (float, {"Description": "Into the stimulus; n/a: the whole trial", "Units": "s"}),
    "visit_time": (float, {"Description": "On the events' clock, if known", "Units": "s"}),
    "rating": (float, {"Description": "On the rater's own scale"}),
}


def _types(columns: Mapping[str, tuple[Any, Any]]) -> dict[str, Any]:
    return {name: kind for name, (kind, _) in columns.items()}


def events_table(trials: Sequence[Trial], recordings: Sequence[Recording]) -> pl.DataFrame:
    rows: list[dict[str, Any]] = [
        {
            "onset": trial.start_s if trial.timed else None,
            "duration": trial.duration_s - trial.resumed_s,
            "trial_type": trial.role,
            "trial": number,
            "stimulus": trial.stimulus.code,
            "clip_time": trial.resumed_s,
            "condition": trial.condition,
            "emotion": trial.emotion,
        }
        for number, trial in enumerate(trials, 1)
    ]
    rows += [
        {
            "onset": recording.visit_time(event.time_s),
            "duration": event.duration_s * recording.placement.stretch,
            "trial_type": "marker",
            "marker": event.label,
        }
        for recording in recordings
        for event in (Event(**fields) for fields in recording.events)
    ]
    frame = pl.DataFrame(rows, _types(EVENT_COLUMNS))
    return frame.sort("onset", maintain_order=True)


def ratings_table(trials: Sequence[Trial], annotations: Sequence[Annotation]) -> pl.DataFrame:
    """A row a sample, as it was given: traces are uneven, so they cannot be physio files."""
    numbered = {trial.pk: (number, trial) for number, trial in enumerate(trials, 1)}
    frames = []
    for row in sorted(annotations, key=lambda row: numbered[row.trial_id][0]):
        (number, trial), rating = numbered[row.trial_id], row.rating()
        about = (number, trial.stimulus.code, row.dimension, row.rater)
        cells = (*about, row.scale_low, row.scale_high, rating.times_s, None, rating.values)
        frame = pl.DataFrame(dict(zip(RATING_COLUMNS, cells, strict=True)), _types(RATING_COLUMNS))
        # An interrupted rating goes on after its trial's end, at a time that is not known.
        time_s = pl.col("clip_time")
        known = (time_s <= trial.duration_s) & trial.timed
        placed = pl.when(known).then((time_s + trial.onset_s).round(6))
        frames.append(frame.with_columns(visit_time=placed))
    return pl.concat(frames)


def write_physio(
    folder: Folder,
    stem: str,
    channels: Sequence[Channel],
    keys: Mapping[int, str],
    on_progress: Callable[[int], None],
) -> None:
    """Channels share a file only if they share every sample's time, so nothing is resampled."""
    groups: dict[object, list[Channel]] = defaultdict(list)
    for channel in sorted(channels, key=lambda channel: channel.span_s):
        groups[channel.recording_id, channel.rate_hz, channel.start_s, channel.samples].append(
            channel
        )
    names = labels([_group_name(group) for group in groups.values()])
    for name, group in zip(names, groups.values(), strict=True):
        signals = [channel.signal() for channel in group]
        wanted = [keys.get(channel.pk, channel.kind) for channel in group]
        columns = column_names([_STANDARD_COLUMNS.get(key, key) for key in wanted])
        sidecar: dict[str, Any] = {
            "SamplingFrequency": signals[0].rate_hz,
            "StartTime": signals[0].start_s,
            "Columns": columns,
            "PhysioType": "generic",
        }
        for column, signal in zip(columns, signals, strict=True):
            sidecar[column] = {
                "LongName": signal.name,
                "Description": signal.kind.label,
                "Units": signal.unit or "arbitrary",
            }
        path = f"{stem}_recording-{name}_physio"
        folder.write_json(f"{path}.json", sidecar)
        folder.write_samples(f"{path}.tsv.gz", [signal.values for signal in signals], on_progress)


def _group_name(group: Sequence[Channel]) -> str:
    """By its kinds. The original's name could give a person away."""
    kinds = [kind.value for kind in Kind if any(channel.kind == kind for channel in group)]
    if len(kinds) > _MOST_KINDS_IN_A_NAME:
        return "multichannel"
    return kinds[0] + "".join(kind.capitalize() for kind in kinds[1:])
