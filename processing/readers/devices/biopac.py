"""BIOPAC AcqKnowledge files."""

from typing import Any

import bioread

from processing.readers.devices.complaints import complaints
from processing.readers.devices.pauses import restore_pauses
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.signals import Event


def read(source: SourceFile) -> Recording:
    notes: list[str] = []
    with complaints("bioread", notes), source.path.open("rb") as file:
        acq = bioread.read(file)
    channels = tuple(
        Channel(c.name, guess_kind(c.name, c.units), c.units, c.data, c.samples_per_second)
        for c in acq.channels
    )
    markers = acq.event_markers or []
    # A file cut from a longer one can keep that one's count, which wraps round at 32 bits. The
    # marker that opens the first segment is always at the start.
    origin = markers[0].sample_index if markers and _opens_segment(markers[0]) else 0
    origin = origin if origin >= 2**31 else 0
    times_s = [(m.sample_index - origin) % 2**32 / acq.samples_per_second for m in markers]
    events = tuple(
        Event(time_s, m.text or (m.type if m.type != "None" else "marker"))
        for time_s, m in zip(times_s, markers, strict=True)
    )
    # Other markers are dated when someone added them, perhaps days later.
    segments = [
        (time_s, m.date_created_utc)
        for time_s, m in zip(times_s, markers, strict=True)
        if _opens_segment(m) and m.date_created_utc
    ]
    if not segments or segments[0][0]:
        return Recording("BIOPAC", channels, events, None, tuple(notes))
    started_at = segments[0][1]
    return restore_pauses(
        Recording("BIOPAC", channels, events, started_at, tuple(notes)),
        [(time_s, (at - started_at).total_seconds()) for time_s, at in segments],
    )


def _opens_segment(marker: Any) -> bool:
    return marker.type == "Append"
