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
from processing.signals import Event, Floats, Mask

_SIGNALS = {
    re.compile(r"pupil(diameter)?(left|right)(mm)?"): (Kind.PUPIL, "mm"),
    re.compile(r"gazepoint[xy]((dacs|adcs)?px)?"): (Kind.GAZE, "px"),
    re.compile(r"galvanicskinresponse.*"): (Kind.EDA, "µS"),
}
_CONTEXT = re.compile(
    r"recording(timestamp.*|name|date(utc)?|starttime(utc)?)|participantname|sensor"
    r"|(studio)?event(value|data)?|presentedstimulusname|medianame"
    r"|(local|date)?timestamp|validity(left|right)|descriptor|stimuliname"  # Studio's
)
_SURE_VALIDITY = 1  # Studio's codes run from 0, the eye was found, to 4, it was not


def read(source: SourceFile) -> Recording:
    # Pupil sizes are written to three decimals, which alone would look like thousands.
    marks = set(re.findall(r"\t\d([.,])\d{3}\b", "\n".join(first_lines(source.path, 400))))
    mark = "," if marks == {","} else None
    table = load_export(
        source.path, ["Recording timestamp", "Timestamp", "PupilLeft"], _is_wanted, mark
    )
    signals = {n: s for n in table.names for p, s in _SIGNALS.items() if p.fullmatch(fold(n))}
    for column in filter(None, map(table.find, ("Participant name", "Recording name"))):
        if table.frame[column].drop_nulls().n_unique() > 1:
            raise InputError(
                f"{source.path.name} holds several recordings (column “{column}”). Export each "
                "as its own file, so that a person's data can be erased on its own."
            )
    clock = table.require("Recording timestamp", "Timestamp")
    table = table[~np.isnan(table.numbers(clock))]
    stamps = table.numbers(clock)
    sensors = np.array(table.texts(table.find("Sensor")))
    labels = np.array(table.texts(table.find("Event", "StudioEvent")))
    # An event has a row of its own, as has each other sensor's sample.
    gaze_rows = sensors == "Eye Tracker" if (sensors != "").any() else labels == ""
    lost = _lost_eyes(table)
    if lost and not (sensors != "").any():
        gaze_rows = ~np.isnan(table.numbers(table.require("ValidityLeft", "ValidityRight")))

    unit = source.options.time_unit or stated_unit(table, clock) or ("ms" if lost else None)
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
        if lost and kind is not Kind.EDA:
            eyes = [gone for side, gone in lost.items() if side in fold(column)] or [*lost.values()]
            values = np.where(np.all(eyes, axis=0), np.nan, values)
        name = split_unit(column)[0]
        channels.append(Channel(name, kind, signal_unit, values[rows], *timing(times_s[rows])))

    details = table.texts(table.find("Event value", "StudioEventData", "Descriptor"))
    events = [
        Event(float(times_s[row]), f"{labels[row]} {details[row]}".strip())
        for row in np.flatnonzero(labels != "")
    ]
    events += _stimuli(table[gaze_rows], times_s[gaze_rows])
    started_at = _started_at(table[np.arange(1)])
    if started_at:
        started_at += timedelta(seconds=stamps[0] * SECONDS_PER[unit])
    elif lost and gaze_rows.any() and (sampled_at := _sampled_at(table[gaze_rows])):
        started_at = sampled_at - timedelta(seconds=times_s[gaze_rows][0])
    return Recording("Tobii", tuple(channels), tuple(events), started_at, time_column=clock)


def _is_wanted(name: str) -> bool:
    return any(pattern.fullmatch(fold(name)) for pattern in (_CONTEXT, *_SIGNALS))


def _lost_eyes(table: TextTable) -> dict[str, Mask]:
    """For Tobii Studio, whose codes are numbers. Pro Lab leaves a lost eye's cells empty."""
    columns = {side: table.find(f"Validity {side}") for side in ("left", "right")}
    return {
        side: table.numbers(column) > _SURE_VALIDITY
        for side, column in columns.items()
        if column and column in table.shape.numeric
    }


def _stimuli(table: TextTable, times_s: Floats) -> list[Event]:
    events, first = [], 0
    for name, rows in groupby(
        table.texts(table.find("Presented Stimulus name", "MediaName", "StimuliName"))
    ):
        stop = first + len(list(rows))
        if name:
            length_s = times_s[min(stop, len(times_s) - 1)] - times_s[first]
            events.append(Event(float(times_s[first]), name, float(length_s)))
        first = stop
    return events


def _started_at(row: TextTable) -> datetime | None:
    for suffix, zone in ((" UTC", UTC), ("", None)):
        date, time = row.find(f"Recording date{suffix}"), row.find(f"Recording start time{suffix}")
        if date and time and (moment := _moment(row, row.texts(date)[0], row.texts(time)[0])):
            return moment.replace(tzinfo=zone)
    return None


def _sampled_at(table: TextTable) -> datetime | None:
    """Studio stamps samples with the time of day. Version 2 gives the date above the table."""
    row = table[np.arange(1)]
    above = (cells[-1] for cells in row.shape.preamble if fold(cells[0]) == "recordingdate")
    date = next(above, row.texts(row.find("Recording date"))[0])
    return _moment(row, date, row.texts(row.find("LocalTimeStamp", "DateTimeStamp"))[0])


def _moment(row: TextTable, date: str, time: str) -> datetime | None:
    """None where the date could be read with the day or the month first."""
    frame = pl.DataFrame({"time": [f"{date.partition(' ')[0]} {time}"]})
    try:
        moment = parse_times(replace(row, frame=frame), "time") if date and time else None
    except InputError:
        return None
    return moment.moment(moment.seconds[0]) if moment and not moment.doubt else None
