"""When a table's trials start and how long they last, in whatever unit or clock it gives."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from processing.alignment.absolute import localise
from processing.errors import InputError
from processing.layouts.answers import Answers, Meaning
from processing.readers import times
from processing.readers.clocks import Clock, Times
from processing.readers.table import TextTable
from processing.signals import Floats

_LONGEST_TRIAL_H = 24
_LONGEST_WITHOUT_UNIT_H = 2  # longer ones are more likely short trials in milliseconds


def read_spans(
    table: TextTable, answers: Answers, time_zone: str | None, unit: str | None
) -> tuple[Times, Floats, Clock]:
    """The starts, the durations, and the clock that the starts were written in."""
    start, end = answers.column(Meaning.ONSET), answers.column(Meaning.END)
    if end and not start and (answers.duration_s or answers.column(Meaning.DURATION)):
        columns = answers.columns | {end: Meaning.ONSET}
        ends, lengths_s, clock = read_spans(
            table, answers.model_copy(update={"columns": columns}), time_zone, unit
        )
        return replace(ends, seconds=ends.seconds - lengths_s), lengths_s, clock
    by_duration = not (start and end)
    end = answers.column(Meaning.DURATION) if by_duration else end
    # A unit stated for only one of start and end holds for both.
    units = [(column and times.stated_unit(table, column)) or unit for column in (start, end)]
    if not by_duration:
        units = [units[0] or units[1], units[1] or units[0]]
    times.refuse_thousands_marks(table, (start, end), unit)
    starts, ends = _times(table, start, units[0]), _times(table, end, units[1])
    if answers.duration_s:
        by_duration, end = True, None
        ends = Times(np.full(len(table), answers.duration_s), Clock.ELAPSED)
    if start is None:
        return starts, ends.seconds, Clock.ELAPSED
    days = times.from_serial_dates(starts.seconds) if starts.clock is Clock.ELAPSED else None
    # As seconds, these would be trials of under half a second that begin nine hours in.
    if days and not by_duration and (ends.seconds - starts.seconds).max() < 0.5:
        starts, ends = days, times.from_serial_dates(ends.seconds) or ends
    if starts.doubt:
        raise InputError(starts.doubt)
    if starts.clock is Clock.TIME_OF_DAY:
        _refuse_undated(table, start, starts)
    clock = starts.clock
    starts, ends = _in_zone(table, start, starts, time_zone), _in_zone(table, end, ends, time_zone)
    if not by_duration and starts.clock != ends.clock and (starts.clock.dated or ends.clock.dated):
        raise table.error(0, end, f"it is not written like “{start}”. Write both the same way.")

    durations_s = np.round(ends.seconds if by_duration else ends.seconds - starts.seconds, 6)
    bare_numbers = ends.clock is Clock.ELAPSED and not units[1]
    hours = _LONGEST_WITHOUT_UNIT_H if bare_numbers else _LONGEST_TRIAL_H
    for row in np.flatnonzero((durations_s <= 0) | (durations_s > hours * 3600))[: bool(end)]:
        too_long = durations_s[row] > 0
        problem = f"lasts over {hours} hours" if too_long else "does not end after it starts"
        raise table.error(
            row,
            end,
            f"the trial {problem} ({table.texts(start)[row]}, {table.texts(end)[row]}). Correct "
            f"the times, or state their unit in the header: “{end} (ms)” or “{end} (s)”.",
        )
    return starts, durations_s, clock


def _times(table: TextTable, column: str | None, unit: str | None) -> Times:
    if column is None:
        return Times(np.full(len(table), np.nan), Clock.ELAPSED)
    parsed = times.parse_times(table, column, unit)
    for row in np.flatnonzero(np.isnan(parsed.seconds))[:1]:
        raise table.error(row, column, "there is no time. Fill it in, or remove the row.")
    return parsed


def _refuse_undated(table: TextTable, column: str, starts: Times) -> None:
    """h:mm:ss from the recording's start is fine; a time of day needs its date."""
    has_seconds = table.texts(column)[0].count(":") > 1
    if starts.seconds.min() > (3 * 3600 if has_seconds else 5 * 60):
        raise table.error(
            0,
            column,
            f"“{table.texts(column)[0].split()[-1]}” looks like a time of day, but has no date. "
            "Add a date column, or give seconds from the recording's start.",
        )


def _in_zone(table: TextTable, column: str | None, wall: Times, time_zone: str | None) -> Times:
    if wall.clock is not Clock.WALL or not time_zone:
        return wall
    seconds = np.empty(len(table))
    for row, reading in enumerate(wall.seconds):
        try:
            seconds[row] = localise(wall.moment(reading) or datetime.min, time_zone).timestamp()
        except InputError as error:
            raise table.error(row, column, str(error)) from None
    return Times(seconds, Clock.UTC)


def refuse_unitless(
    table: TextTable, column: str | None, outcome: str, unit: str = "seconds"
) -> None:
    """If the column holds bare numbers, which give this unlikely `outcome` in the usual `unit`."""
    if not column or times.stated_unit(table, column):
        return
    if times.parse_times(table, column).clock is Clock.ELAPSED:
        raise InputError(
            f"{table.file_name}: “{column}” states no unit, and read as {unit} {outcome}. Give "
            f"the unit of the times, or name the column “{column} (ms)” or “{column} (s)”."
        )
