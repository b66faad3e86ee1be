"""What every device's recording goes through: the researcher's corrections, and one unit a kind."""

from dataclasses import replace

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import told_apart
from processing.readers.plausibility import reconsidered
from processing.readers.recording import Channel, ReadOptions, Recording
from processing.readers.units import can_convert, convert

_LARGEST_SAMPLE = 1e30


def correct(recording: Recording, options: ReadOptions, file_name: str) -> Recording:
    channels, guessed, notes = [], set(), list(recording.notes)
    for channel in _named_apart(recording.channels):
        if channel.name in options.skip:
            continue
        if fault := _fault(channel):
            notes.append(f"“{channel.name}” was left out: {fault}.")
            continue
        if not options.units.get(channel.name, channel.unit) and channel.name not in options.kinds:
            guessed.add(channel.name)
        try:
            channels.append(_converted(channel, options))
        except InputError as error:
            raise InputError(f"{file_name}, channel “{channel.name}”: {error}") from None
    channels = reconsidered(channels, guessed, notes)
    if not channels and not recording.events:
        causes = "".join(f" {note}" for note in notes)
        raise InputError(f"{file_name} holds no samples and no events.{causes} Check the export.")
    events = tuple(
        replace(event, label=event.label.replace("\0", ""))  # the padding of fixed-width fields
        for event in sorted(recording.events, key=lambda event: event.time_s)
    )
    return replace(recording, channels=tuple(channels), events=events, notes=tuple(notes))


def _named_apart(channels: tuple[Channel, ...]) -> list[Channel]:
    names = (c.name.replace("\0", "").strip() or f"channel {n}" for n, c in enumerate(channels, 1))
    return [
        replace(channel, name=name, unit=channel.unit.replace("\0", ""))
        for channel, name in zip(channels, told_apart(names), strict=True)
    ]


def _fault(channel: Channel) -> str | None:
    values = channel.values
    if not len(values) or np.isnan(highest := np.fmax.reduce(values)):
        return "it has no samples"
    if max(float(highest), -float(np.fmin.reduce(values))) > _LARGEST_SAMPLE:
        return "it holds numbers too large to be measurements, so it is damaged"
    return None


def _converted(channel: Channel, options: ReadOptions) -> Channel:
    unit = options.units.get(channel.name, channel.unit)
    kind = channel.kind if can_convert(unit, channel.kind) else Kind.OTHER
    kind = options.kinds.get(channel.name, kind)
    values = channel.values
    if values.dtype.kind != "f" or not values.dtype.isnative:
        values = values.astype(float)
    values, unit = convert(values, unit, kind)
    # A rate that a device states is kept: the option answers only what the file leaves open.
    untimed = channel.rate_hz is None and channel.times_s is None
    rate_hz = options.rate_hz if untimed else channel.rate_hz
    return replace(channel, kind=kind, unit=unit, values=values, rate_hz=rate_hz)
