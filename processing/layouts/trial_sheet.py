"""A table of trials: who saw what and when, and how they rated it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.layouts.answers import Answers, Meaning
from processing.layouts.sheets import required_codes
from processing.layouts.trial_times import read_spans, refuse_unitless
from processing.names import fold
from processing.readers import times
from processing.readers.clocks import Clock, Times
from processing.readers.ratings_scales import check_within, rating_columns, scale_in_header
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS, VISIT, codes
from processing.readers.units import SECONDS_PER
from processing.study import LONGEST_BREAK_S, OVERLAP_ALLOWED_S, Rating, Scale, Trial, TrialRole

_START = ("start", "start time", "onset", "onset time", "begin", "from")
_END = ("end", "end time", "offset", "stop", "stop time", "finish", "to")
_DURATION = ("duration", "length")
_SPELLINGS = {
    Meaning.PARTICIPANT: (*PARTICIPANT, "id"),
    Meaning.VISIT: VISIT,
    Meaning.STIMULUS: STIMULUS,
    Meaning.ONSET: _START,
    Meaning.END: _END,
    Meaning.DURATION: _DURATION,
    Meaning.CONDITION: ("condition",),
    Meaning.ROLE: ("role",),
    Meaning.EMOTION: EMOTION,
}
_NEXT_DAY_S = 15 * 3600  # dated trials further apart than this are separate visits
_OFFSET = re.compile(r":[\d.,]+ ?(?:UTC|GMT)?([-+]\d\d):?(\d\d)?$")
_FULLEST_VISIT_H = 12


@dataclass(frozen=True, eq=False)
class VisitTrials:
    participant: str  # this and the visit's name are empty unless the rows give them
    name: str
    trials: tuple[Trial, ...]  # NaN for an onset or a duration that the table does not give
    # When the trials' clock reads zero. None: at the recording's start. Naive: zone unknown.
    started_at: datetime | None = None
    clock: Clock = Clock.ELAPSED
    utc_offset: str = ""  # as its dates state it, like +01:00
    codes: tuple[str, ...] = ()  # what each trial sent to the trigger line
    attributes: Mapping[str, str] = field(default_factory=dict)  # of the participant


def read_trials(
    path: Path,
    time_zone: str | None = None,
    scales: Mapping[str, Scale] | None = None,
    unit: str | None = None,
) -> tuple[VisitTrials, ...]:
    """Any fault refuses the whole sheet: a study with some trials missing would look complete."""
    table = load_table(path, (*PARTICIPANT, *STIMULUS, *_START, *_END)).with_rows()
    _refuse_wide(table)
    for spellings in (STIMULUS, _START, (*_END, *_DURATION)):
        table.require(*spellings)
    answers = Answers.parse({"columns": sheet_meanings(table)})
    taken: set[str | None] = {n for n, m in answers.columns.items() if m is not Meaning.RATING}
    rated = (
        (column, dimension, scale_in_header(column) or (scales or {}).get(dimension))
        for column, dimension in rating_columns(table, taken).items()
    )
    visits = trials_in(table, answers, ratings_by_row(table, rated), time_zone, unit)
    # A sheet is in seconds by rule, so only trials that fill a whole day put that in doubt.
    longest_s = max(sum(trial.duration_s for trial in visit.trials) for visit in visits)
    if not unit and longest_s > _FULLEST_VISIT_H * 3600:
        lengths = answers.column(Meaning.END) or answers.column(Meaning.DURATION)
        refuse_unitless(table, lengths, f"a visit's trials would last {longest_s / 3600:.0f} hours")
    return visits


def sheet_meanings(table: TextTable) -> dict[str, Meaning]:
    """Going by the names that trials.csv may have."""
    found = {table.find(*spellings): meaning for meaning, spellings in _SPELLINGS.items()}
    found |= dict.fromkeys(rating_columns(table, set(found)), Meaning.RATING)
    return {name: meaning for name, meaning in found.items() if name}


def trials_in(
    table: TextTable,
    answers: Answers,
    ratings: Sequence[tuple[Rating, ...]],
    time_zone: str | None,
    unit: str | None = None,
) -> tuple[VisitTrials, ...]:
    """Of a table with one row a trial. `unit` is for times whose header states none."""
    column = answers.column
    starts, durations_s, clock = read_spans(table, answers, time_zone, unit)
    cells = zip(
        required_codes(table, column(Meaning.STIMULUS) or ""),
        starts.seconds.tolist(),
        durations_s.tolist(),
        codes(table, column(Meaning.CONDITION)),
        _roles(table, column(Meaning.ROLE)),
        ratings,
        codes(table, column(Meaning.EMOTION)),
        strict=True,
    )
    trials = [Trial(*fields) for fields in cells]
    written, sent = table.texts(column(Meaning.ONSET)), codes(table, column(Meaning.CODE))
    facts = {name: codes(table, name) for name in answers.all_columns(Meaning.ATTRIBUTE)}

    visits = []
    for (participant, name), rows in _sittings(table, answers, starts):
        _check_spacing(table, trials, rows)
        started_at = starts.moment(trials[rows[0]].onset_s)
        zero_s = trials[rows[0]].onset_s if started_at else 0.0
        own = (replace(trials[row], onset_s=round(trials[row].onset_s - zero_s, 6)) for row in rows)
        stated = _OFFSET.search(written[rows[0]]) if started_at else None
        visits.append(
            VisitTrials(
                participant,
                name,
                tuple(own),
                started_at,
                clock if started_at else Clock.ELAPSED,
                f"{stated[1]}:{stated[2] or '00'}" if stated else "",
                tuple(sent[row] for row in rows),
                {name: cells[rows[0]] for name, cells in facts.items() if cells[rows[0]]},
            )
        )
    if not unit:
        _refuse_onsets_that_fit_the_lengths_unit(table, answers, visits)
    return tuple(visits)


def _refuse_onsets_that_fit_the_lengths_unit(
    table: TextTable, answers: Answers, visits: Sequence[VisitTrials]
) -> None:
    """Beside lengths in milliseconds, only an overlap shows that bare onsets are not in them."""
    anchors = [name for name in map(answers.column, (Meaning.ONSET, Meaning.END)) if name]
    length = answers.column(Meaning.DURATION)
    scale = SECONDS_PER[(length and times.stated_unit(table, length)) or "s"]
    pairs = [pair for visit in visits for pair in pairwise(visit.trials)]
    apart = all((b.onset_s - a.onset_s) * scale > 0.9 * a.duration_s for a, b in pairs)
    if len(anchors) == 1 and scale < 1 and pairs and apart:
        refuse_unitless(table, anchors[0], f"the trials would be far apart for their “{length}”")


def _sittings(
    table: TextTable, answers: Answers, starts: Times
) -> Iterator[tuple[tuple[str, str], list[int]]]:
    """Each participant and visit with its rows, in the order of their onsets."""
    who, visit = answers.column(Meaning.PARTICIPANT), answers.column(Meaning.VISIT)
    people = required_codes(table, who) if who else table.texts(None)
    rows_of = defaultdict(list)
    for row, (person, name) in enumerate(zip(people, codes(table, visit), strict=True)):
        rows_of[person, re.sub(r"^0+(?=\d+$)", "", name)].append(row)
    named = {person for person, name in rows_of if name}
    for (person, name), rows in rows_of.items():
        if not name and person in named:
            problem = f"it names no visit, but other rows of {person} do. Fill it in."
            raise table.error(rows[0], visit, problem)
        ordered = np.array(rows)[np.argsort(starts.seconds[rows], kind="stable")]
        by_date = not name and starts.clock.dated
        breaks = np.flatnonzero(np.diff(starts.seconds[ordered]) > _NEXT_DAY_S) + 1
        for part in np.split(ordered, breaks if by_date else []):
            yield (person, name), part.tolist()


def _refuse_wide(table: TextTable) -> None:
    rows = [table.names, *(table.frame.head(2).fill_null("").rows())]
    pairs = max(sum(fold(cell).rstrip("0123456789") == "start" for cell in row) for row in rows)
    if pairs > 1:
        raise InputError(
            f"{table.file_name} has one row for each person, with {pairs} pairs of start and end "
            "columns. Give each trial its own row, with the columns participant, stimulus, start "
            "and end, and write times with their date on a 24-hour clock: 2024-03-01 15:07:00."
        )


def _roles(table: TextTable, column: str | None) -> list[TrialRole]:
    roles = []
    for row, cell in enumerate(codes(table, column)):
        try:
            roles.append(TrialRole(fold(cell) or TrialRole.STIMULUS))
        except ValueError:
            problem = f"“{cell}” is not a role. Use {', '.join(TrialRole)}, or leave it empty."
            raise table.error(row, column, problem) from None
    return roles


def ratings_by_row(
    table: TextTable, rated: Iterable[tuple[str, str, Scale | None]]
) -> list[tuple[Rating, ...]]:
    """`rated` gives each column of single values, with its dimension and scale."""
    by_row: list[tuple[Rating, ...]] = [()] * len(table)
    for column, dimension, scale in rated:
        check_within(table, column, values := table.numbers(column), scale)
        for row in np.flatnonzero(~np.isnan(values)):
            by_row[row] += (Rating(dimension, values[row : row + 1], None, scale),)
    return by_row


def _check_spacing(table: TextTable, trials: list[Trial], rows: list[int]) -> None:
    for earlier, later in pairwise(rows):
        shared_s = trials[earlier].end_s - trials[later].onset_s
        if shared_s > OVERLAP_ALLOWED_S or trials[earlier].onset_s == trials[later].onset_s:
            raise table.error(
                later,
                None,
                f"the trial overlaps the one on line {table.lines[earlier]} by {shared_s:g} s. "
                "Correct the times or their units or, if they are separate sittings, add a visit "
                "column.",
            )
        refuse_long_break(table, earlier, later, -shared_s, "add a visit column")


def refuse_long_break(
    table: TextTable, earlier: int, later: int, break_s: float, to_part_them: str
) -> None:
    if break_s > LONGEST_BREAK_S:
        raise table.error(
            later,
            None,
            f"it begins {break_s / 86_400:,.0f} days after the one on line "
            f"{table.lines[earlier]}. Write both on the same clock or, if they are separate "
            f"sittings, {to_part_them}.",
        )
