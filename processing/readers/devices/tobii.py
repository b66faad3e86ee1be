"""Data exports of Tobii Pro Lab and Tobii Studio: gaze samples and events, row by row."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import fold
from processing.readers.devices.columns import first_lines, load_export, timing
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table import TextTable
from processing.readers.table_timing import plausible_unit
from processing.readers.times import parse_times, stated_unit
from processing.readers.units import SECONDS_PER, split_unit
from processing.signals import Event, Floats

_SIGNALS = {
    re.compile(r"pupil(diameter)?(left|right)(mm)?"): (Kind.PUPIL, "mm"),
    re.compile(r"gazepoint[xy]((dacs|adcs)?px)?"): (Kind.GAZE, "px"),
    re.compile(r"galvanicskinresponse.*"): (Kind.EDA, "µS"),
}
_CONTEXT = re.compile(
    r"recording(timestamp.*|name|date(utc)?|starttime(utc)?)|participantname|sensor"
    r"|(studio)?event(value|data)?|presentedstimulusname|medianame"
)


def read(source: SourceFile) -> Recording:
    # Pupil sizes are written to three decimals, which alone would look like thousands.
    marks = set(re.findall(r"\t\d([.,])\d{3}\b", "\n".join(first_lines(source.path, 400))))
    mark = "," if marks == {","} else None
    table = load_export(source.path, ["Recording timestamp"], _is_wanted, mark)
    signals = {n: s for n in table.names for p, s in _SIGNALS.items() if p.fullmatch(fold(n))}
    for column in filter(None, map(table.find, ("Participant name", "Recording name"))):
        if table.frame[column].drop_nulls().n_unique() > 1:
            raise InputError(
                f"{source.path.name} holds several recordings (column “{column}”). Export each "
                "as its own file, so that a person's data can be erased on its own."
            )
    clock = table.require("Recording timestamp")
    table = table[~np.isnan(table.numbers(clock))]
    stamps = table.numbers(clock)
    sensors = np.array(table.texts(table.find("Sensor")))
    labels = np.array(table.texts(table.find("Event", "StudioEvent")))
    # An event has a row of its own, as has each other sensor's sample.
    gaze_rows = sensors == "Eye Tracker" if (sensors != "").any() else labels == ""

    unit = source.options.time_unit or stated_unit(table, clock)
    unit = unit or plausible_unit(stamps[gaze_rows], 15, 2500)
    if unit is None:
        raise InputError(f"{source.path.name} does not say what unit “{clock}” is in. Give it.")
    times_s = (stamps - stamps[0]) * SECONDS_PER[unit]
    channels = []
    for column, (kind, signal_unit) in signals.items():
        values = table.numbers(column)
        rows = ~np.isnan(values) if kind is Kind.EDA else gaze_rows
        if kind is Kind.PUPIL:
            values = np.where(values > 0, values, np.nan)  # Studio writes -1 for a lost eye
        name = split_unit(column)[0]
        channels.append(Channel(name, kind, signal_unit, values[rows], *timing(times_s[rows])))

    details = table.texts(table.find("Event value", "StudioEventData"))
    events = [
        Event(float(times_s[row]), f"{labels[row]} {details[row]}".strip())
        for row in np.flatnonzero(labels != "")
    ]
    events += _stimuli(table[gaze_rows], times_s[gaze_rows])
    started_at = _started_at(table[np.arange(1)])
    if started_at:
        started_at += timedelta(seconds=stamps[0] * SECONDS_PER[unit])
    return Recording("Tobii", tuple(channels), tuple(events), started_at, time_column=clock)


def _is_wanted(name: str) -> bool:
    return any(pattern.fullmatch(fold(name)) for pattern in (_CONTEXT, *_SIGNALS))


def _stimuli(table: TextTable, times_s: Floats) -> list[Event]:
    events, first = [], 0
    for name, rows in groupby(table.texts(table.find("Presented Stimulus name", "MediaName"))):
        stop = first + len(list(rows))
        if name:
            length_s = times_s[min(stop, len(times_s) - 1)] - times_s[first]
            events.append(Event(float(times_s[first]), name, float(length_s)))
        first = stop
    return events


def _started_at(row: TextTable) -> datetime | None:
    """None where the date could be read with the day or the month first."""
    for suffix, zone in ((" UTC", UTC), ("", None)):
        date, time = row.find(f"Recording date{suffix}"), row.find(f"Recording start time{suffix}")
        if not date or not time:
            continue
        text = f"{row.texts(date)[0].partition(' ')[0]} {row.texts(time)[0]}"
        try:
            moment = parse_times(replace(row, frame=pl.DataFrame({time: [text]})), time)
        except InputError:
            continue
        if not moment.doubt and (started_at := moment.moment(moment.seconds[0])):
            return started_at.replace(tzinfo=zone)
    return None
