"""The events that a visit offers, under keys that mean the same in every visit of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from processing.alignment.markers import MAX_MARKERS
from processing.arrays import open_array
from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Event, Signal
from processing.triggers import coded_events, has_two_levels, label_events, line_events
from studies.catalog.models import Visit
from studies.recordings.models import Channel, Recording

TRIAL_ONSETS = "trials"
LINES = "lines:"
# What `offers` and `events_in` need of a visit.
PREFETCH = ("trials__stimulus", "recordings__channels__array")


@dataclass(frozen=True)
class EventSource:
    key: str
    label: str
    recording: Recording
    channels: Sequence[Channel] = ()

    def events(self) -> tuple[Event, ...]:
        """On the recording's own clock."""
        if not self.channels:
            return tuple(Event(**event) for event in self.recording.events)
        lines = [
            Signal(one.name, Kind.TRIGGER, "", one.rate_hz, open_array(one.array.path), one.start_s)
            for one in self.channels
        ]
        if not self.key.startswith("labels:"):
            return line_events(lines) if self.key.startswith(LINES) else coded_events(lines)
        if np.count_nonzero(np.abs(np.diff(lines[0].values)) > 0) > MAX_MARKERS:
            raise InputError(f"“{lines[0].name}” changes too often to be a column of labels.")
        return label_events(lines[0])

    def placed_events(self) -> tuple[Event, ...]:
        placement = self.recording.placement
        return placement.place_events(self.events())


def sources_of(recording: Recording, by_levels: bool = False) -> Iterator[EventSource]:
    """With `by_levels`, samples are read to find the lines where none is called a trigger."""
    channels = recording.channels.all()
    lines = [channel for channel in channels if channel.kind == Kind.TRIGGER]
    others = [channel for channel in channels if channel.kind == Kind.OTHER]
    if by_levels and not lines:
        lines = [one for one in others if has_two_levels(open_array(one.array.path))]
    if recording.events:
        # Tables are told apart by their channels, since their format says nothing.
        first = (
            f":{channels[0].name.casefold()}" if recording.format == "table" and channels else ""
        )
        yield EventSource(f"events:{recording.format}{first}", f"Markers in {recording}", recording)
    if len(lines) > 1:
        first = lines[0].name.casefold()
        label = f"{len(lines)} trigger lines of {recording}"
        yield EventSource(f"code:{first}", f"The code on the {label}", recording, lines)
        yield EventSource(LINES + first, f"One condition for each of the {label}", recording, lines)
    for channel in dict.fromkeys([*lines, *others]):
        for way, label in (("pulses", "Pulses on"), ("labels", "Labels in")):
            key = f"{way}:{channel.name.casefold()}"
            yield EventSource(key, f"{label} “{channel}” of {recording}", recording, [channel])


def offers(visit: Visit, but: Recording | None = None) -> dict[str, str]:
    """Each source's key and label."""
    found: dict[str, str] = {}
    for source in _sources(visit, but):
        found.setdefault(source.key, source.label)
    return found


def events_in(visit: Visit, key: str, but: Recording | None = None) -> list[Event]:
    """On the visit clock."""
    if key == TRIAL_ONSETS:
        begun = visit.trials.filter(resumed_s=0)
        return [Event(t.onset_s, t.stimulus.code, t.duration_s) for t in begun]
    sources = [source for source in _sources(visit, but) if source.key == key]
    if not sources:
        raise InputError("It has no such markers or channel.")
    events = [event for source in sources for event in source.placed_events()]
    if len(events) > MAX_MARKERS:
        raise InputError(f"That gives more than {MAX_MARKERS:,} events. Choose another source.")
    return sorted(events, key=lambda event: event.time_s)


def _sources(visit: Visit, but: Recording | None) -> Iterator[EventSource]:
    for recording in visit.recordings.all():
        if recording != but:
            yield from sources_of(recording, by_levels=True)


def recordings_with(
    visit: Visit, key: str, but: Recording | None = None
) -> list[tuple[float, Recording]]:
    """Each that gives those events, after the time of its first. A break in recording makes two."""
    sources = (source for source in _sources(visit, but) if source.key == key)
    firsts = ((source.placed_events()[:1], source.recording) for source in sources)
    return sorted(((first[0].time_s, row) for first, row in firsts if first), key=itemgetter(0))
