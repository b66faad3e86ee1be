"""The spreadsheet of trials: who saw what and when, and how they rated it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from processing.alignment.absolute import localise
from processing.errors import InputError
from processing.layouts.sheets import required_codes
from processing.layouts.upload import ONLY_VISIT
from processing.names import fold
from processing.readers import times
from processing.readers.clocks import Clock, Times
from processing.readers.ratings_scales import check_within, rating_columns, scale_in_header
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS, VISIT, codes
from processing.signals import Floats
from processing.study import OVERLAP_ALLOWED_S, Rating, Scale, Trial, TrialRole

_START = ("start", "start time", "onset", "onset time", "begin", "from")
_END = ("end", "end time", "offset", "stop", "stop time", "finish", "to")
_DURATION = ("duration", "length")
_OFFSET = re.compile(r":[\d.,]+ ?(?:UTC|GMT)?([-+]\d\d):?(\d\d)?$")
_LONGEST_TRIAL_H = 24
_LONGEST_WITHOUT_UNIT_H = 2  # longer ones are more likely short trials in milliseconds


@dataclass(frozen=True, eq=False)
class VisitTrials:
    participant: str
    name: str
    trials: tuple[Trial, ...]
    # When the trials' clock reads zero. None: at the recording's start. Naive: zone unknown.
    started_at: datetime | None
    by_wall_clock: bool | None = None  # its dates state no zone; None if it has no dates
    utc_offset: str = ""  # as its dates state it, like +01:00


def read_trials(
    path: Path, time_zone: str | None = None, scales: Mapping[str, Scale] | None = None
) -> tuple[VisitTrials, ...]:
    """Any fault refuses the whole sheet: a study with some trials missing would look complete."""
    table = load_table(path, (*PARTICIPANT, *STIMULUS, *_START, *_END)).with_rows()
    _refuse_wide(table)
    who, what = table.require(*PARTICIPANT, "id"), table.require(*STIMULUS)
    start = table.require(*_START)
    end = table.find(*_END) or table.find(*_DURATION) or table.require(*_END)
    visit, condition, role, emotion = (
        table.find(*spellings) for spellings in (VISIT, ["condition"], ["role"], EMOTION)
    )
    starts, durations_s, by_wall_clock = _spans(table, start, end, time_zone)
    ratings = _ratings(
        table, {who, what, start, end, visit, condition, role, emotion}, scales or {}
    )
    cells = zip(
        required_codes(table, what),
        starts.seconds.tolist(),
        durations_s.tolist(),
        codes(table, condition),
        _roles(table, role),
        ratings,
        codes(table, emotion),
        strict=True,
    )
    trials = [Trial(*fields) for fields in cells]

    rows_of = defaultdict(list)
    for row, key in enumerate(_visits(table, who, visit)):
        rows_of[key].append(row)
    visits, written = [], table.texts(start)
    for (participant, name), rows in rows_of.items():
        rows.sort(key=lambda row: trials[row].onset_s)
        _refuse_overlap(table, trials, rows)
        started_at = starts.moment(trials[rows[0]].onset_s)
        zero_s = trials[rows[0]].onset_s if started_at else 0.0
        own = (replace(trials[row], onset_s=round(trials[row].onset_s - zero_s, 6)) for row in rows)
        stated = _OFFSET.search(written[rows[0]]) if started_at else None
        offset = f"{stated[1]}:{stated[2] or '00'}" if stated else ""
        wall = by_wall_clock if started_at else None
        visits.append(VisitTrials(participant, name, tuple(own), started_at, wall, offset))
    return tuple(visits)


def _visits(table: TextTable, who: str, visit: str | None) -> list[tuple[str, str]]:
    """Each row's participant and visit. Only someone whose rows name no visit has the one."""
    pairs = list(zip(required_codes(table, who), codes(table, visit), strict=True))
    named = {participant for participant, name in pairs if name}
    for row, (participant, name) in enumerate(pairs):
        if not name and participant in named:
            problem = f"it names no visit, but other rows of {participant} do. Fill it in."
            raise table.error(row, visit, problem)
    return [(participant, name or ONLY_VISIT) for participant, name in pairs]


def _refuse_wide(table: TextTable) -> None:
    rows = [table.names, *(table.frame.head(2).fill_null("").rows())]
    pairs = max(sum(fold(cell).rstrip("0123456789") == "start" for cell in row) for row in rows)
    if pairs > 1:
        raise InputError(
            f"{table.file_name} has one row for each person, with {pairs} pairs of start and end "
            "columns. Give each trial its own row, with the columns participant, stimulus, start "
            "and end, and write times with their date on a 24-hour clock: 2024-03-01 15:07:00."
        )


def _spans(
    table: TextTable, start: str, end: str, time_zone: str | None
) -> tuple[Times, Floats, bool]:
    """The starts, the durations, and whether they are by a wall clock."""
    by_duration = end == table.find(*_DURATION)
    # A unit stated for only one of start and end holds for both.
    units = [times.stated_unit(table, column) for column in (start, end)]
    if not by_duration:
        units = [units[0] or units[1], units[1] or units[0]]
    starts, ends = _times(table, start, units[0]), _times(table, end, units[1])
    days = times.from_serial_dates(starts.seconds) if starts.clock is Clock.ELAPSED else None
    # As seconds, these would be trials of under half a second that begin nine hours in.
    if days and not by_duration and (ends.seconds - starts.seconds).max() < 0.5:
        starts, ends = days, times.from_serial_dates(ends.seconds) or ends
    if starts.doubt:
        raise InputError(starts.doubt)
    if starts.clock is Clock.TIME_OF_DAY:
        _refuse_undated(table, start, starts)
    by_wall_clock = starts.clock is Clock.WALL
    starts, ends = _in_zone(table, start, starts, time_zone), _in_zone(table, end, ends, time_zone)
    dated = (Clock.WALL, Clock.UTC)
    if not by_duration and starts.clock != ends.clock and {starts.clock, ends.clock} & set(dated):
        raise table.error(0, end, f"it is not written like “{start}”. Write both the same way.")

    durations_s = np.round(ends.seconds if by_duration else ends.seconds - starts.seconds, 6)
    bare_numbers = ends.clock is Clock.ELAPSED and not units[1]
    hours = _LONGEST_WITHOUT_UNIT_H if bare_numbers else _LONGEST_TRIAL_H
    for row in np.flatnonzero((durations_s <= 0) | (durations_s > hours * 3600))[:1]:
        too_long = durations_s[row] > 0
        problem = f"lasts over {hours} hours" if too_long else "does not end after it starts"
        raise table.error(
            row,
            end,
            f"the trial {problem} ({table.texts(start)[row]}, {table.texts(end)[row]}). Correct "
            f"the times, or state their unit in the header: “{end} (ms)” or “{end} (s)”.",
        )
    return starts, durations_s, by_wall_clock


def _times(table: TextTable, column: str, unit: str | None) -> Times:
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


def _in_zone(table: TextTable, column: str, wall: Times, time_zone: str | None) -> Times:
    if wall.clock is not Clock.WALL or not time_zone:
        return wall
    seconds = np.empty(len(table))
    for row, reading in enumerate(wall.seconds):
        try:
            seconds[row] = localise(wall.moment(reading) or datetime.min, time_zone).timestamp()
        except InputError as error:
            raise table.error(row, column, str(error)) from None
    return Times(seconds, Clock.UTC)


def _roles(table: TextTable, column: str | None) -> list[TrialRole]:
    roles = []
    for row, cell in enumerate(codes(table, column)):
        try:
            roles.append(TrialRole(fold(cell) or TrialRole.STIMULUS))
        except ValueError:
            problem = f"“{cell}” is not a role. Use {', '.join(TrialRole)}, or leave it empty."
            raise table.error(row, column, problem) from None
    return roles


def _ratings(
    table: TextTable, taken: set[str | None], scales: Mapping[str, Scale]
) -> list[tuple[Rating, ...]]:
    by_row: list[tuple[Rating, ...]] = [()] * len(table)
    for column, dimension in rating_columns(table, taken).items():
        values, scale = table.numbers(column), scale_in_header(column) or scales.get(dimension)
        check_within(table, column, values, scale)
        for row in np.flatnonzero(~np.isnan(values)):
            by_row[row] += (Rating(dimension, values[row : row + 1], None, scale),)
    return by_row


def _refuse_overlap(table: TextTable, trials: list[Trial], rows: list[int]) -> None:
    for earlier, later in pairwise(rows):
        shared_s = trials[earlier].end_s - trials[later].onset_s
        if shared_s > OVERLAP_ALLOWED_S or trials[earlier].onset_s == trials[later].onset_s:
            raise table.error(
                later,
                None,
                f"the trial overlaps the one on line {table.lines[earlier]} by {shared_s:g} s. "
                "Correct the times or, if they are separate sittings, add a visit column.",
            )
