"""What the formats that MNE reads share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.digital import pulses
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel
from processing.readers.source import SourceFile
from processing.readers.table_columns import ColumnStore
from processing.readers.units import can_convert
from processing.signals import Event, Floats

_BLOCK_VALUES = 1 << 22
_KINDS = {
    "eeg": Kind.EEG,
    "ecg": Kind.ECG,
    "emg": Kind.EMG,
    "eog": Kind.EOG,
    "resp": Kind.RESPIRATION,
    "gsr": Kind.EDA,
    "temperature": Kind.TEMPERATURE,
    "eyegaze": Kind.GAZE,
    "stim": Kind.TRIGGER,
}


def samples(raw: Any, source: SourceFile, scales: Sequence[float] = ()) -> list[Floats]:
    """Each channel's values, divided by its scale."""
    # These formats name their other files themselves, and MNE would follow a name anywhere.
    given = {path.resolve() for path in (source.path, *source.companions)}
    for path in map(Path, raw.filenames):
        if path.resolve() not in given:
            raise InputError(f"{source.path.name} needs {path.name}. Put it in the same folder.")
    store, block = ColumnStore(source.scratch), _BLOCK_VALUES // len(raw.ch_names)
    for first in range(0, raw.n_times, block):
        rows = raw.get_data(start=first, stop=min(first + block, raw.n_times), verbose="error")
        for number, values in enumerate(rows):
            store.append(str(number), values / scales[number] if scales else values)
    return [store.take(str(number)) for number in range(len(raw.ch_names))]


def kind_of(name: str, channel_type: str, unit: str) -> Kind:
    """MNE and EEGLAB call a channel EEG unless told otherwise, so its name comes first."""
    stated, named = _KINDS.get(channel_type, Kind.OTHER), guess_kind(name)
    unsure = stated in (Kind.EEG, Kind.OTHER) and (
        named is not Kind.OTHER or name.casefold().startswith(("aux", "exg", "erg", "misc"))
    )
    kind = named if unsure else stated
    return kind if can_convert(unit, kind) else Kind.OTHER


def channels_of(raw: Any, values: Sequence[Floats], units: Sequence[str]) -> tuple[Channel, ...]:
    described = zip(raw.ch_names, raw.get_channel_types(), units, values, strict=True)
    return tuple(
        Channel(name, kind_of(name, channel_type, unit), unit, own, float(raw.info["sfreq"]))
        for name, channel_type, unit, own in described
    )


def events_of(raw: Any, channels: Sequence[Channel] = ()) -> tuple[Event, ...]:
    """The annotations, and the codes on a trigger channel: the one that sums others, if any."""
    marks = raw.annotations
    events = (
        Event(float(onset_s - raw.first_time), str(label), max(0.0, float(duration_s)))
        for onset_s, label, duration_s in zip(
            marks.onset, marks.description, marks.duration, strict=True
        )
    )
    lines = [channel for channel in channels if channel.kind is Kind.TRIGGER]
    lines.sort(key=lambda line: line.name.replace(" ", "") not in ("STI101", "STI014"))
    return (*events, *(pulses(lines[0]) if lines else ()))
