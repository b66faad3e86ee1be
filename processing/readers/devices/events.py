"""Tables with one row an event, such as BIDS `events.tsv` or a presentation program's log."""

from pathlib import Path

import numpy as np

from processing.readers.clocks import Clock
from processing.readers.recording import Recording
from processing.readers.source import SourceFile
from processing.readers.table import TextTable, load_table
from processing.readers.times import parse_sitting_times, parse_times, refuse_thousands_marks
from processing.signals import Event, Floats

_ONSETS = ("onset", "start", "start time", "time", "timestamp")
_ENDS = ("end", "end time", "offset", "stop")
_LABELS = (
    "trial_type",
    "stimulus",
    "label",
    "event",
    "marker",
    "value",
    "stim_file",
    "message",
    "type",
)


def read(source: SourceFile) -> Recording:
    return read_events(source.path)


def read_events(path: Path) -> Recording:
    """Any table with an onset, and perhaps a label and a duration or an end."""
    return events_of(load_table(path, (*_ONSETS, "duration", "end", *_LABELS)), "events")


def events_of(table: TextTable, format_name: str) -> Recording:
    onset, length, end = table.require(*_ONSETS), table.find("duration"), table.find(*_ENDS)
    refuse_thousands_marks(table, (onset, length or end))
    onsets = parse_sitting_times(table, onset)
    durations_s: Floats = np.zeros(len(table))
    if length:
        durations_s = parse_times(table, length).seconds
    elif end:
        durations_s = parse_sitting_times(table, end).seconds - onsets.seconds
    timed = np.flatnonzero(~np.isnan(onsets.seconds))
    dated = len(timed) and onsets.clock in (Clock.WALL, Clock.UTC)
    origin_s = float(np.nanmin(onsets.seconds)) if dated else 0.0

    # A column that says the same on every row tells the events apart least.
    columns = [table.texts(column) for column in map(table.find, _LABELS) if column]
    labels = next((texts for texts in columns if len(set(texts)) > 1), None)
    labels = labels or (columns[0] if columns else table.texts(None))
    events = tuple(
        Event(
            float(onsets.seconds[row]) - origin_s,
            labels[row] if labels[row] not in ("", "n/a") else "event",
            float(np.fmax(durations_s[row], 0)),
        )
        for row in timed
    )
    notes = [onsets.doubt] if onsets.doubt else []
    if untimed := len(table) - len(timed):
        notes.append(f"{untimed:,} rows with no onset were left out.")
    started_at = None if onsets.doubt else onsets.moment(origin_s)
    return Recording(format_name, (), events, started_at, tuple(notes))
