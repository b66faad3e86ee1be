"""Trials and their ratings from a table whose columns have been pointed at."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.layouts.answers import Answers, Meaning
from processing.layouts.jspsych import JSPSYCH_END
from processing.layouts.logs import IN_MILLISECONDS, program_of
from processing.layouts.meanings import MEDIA_FILE, dimensions_of, known_dimension, names_media
from processing.layouts.trial_sheet import VisitTrials, trials_in
from processing.layouts.trial_times import refuse_unitless
from processing.names import code_key
from processing.readers.ratings_scales import check_within, scale_in_header
from processing.readers.ratings_trace import in_time_order
from processing.readers.table import TextTable
from processing.readers.times import parse_times, refuse_thousands_marks, stated_unit
from processing.signals import Floats, Ints, Mask
from processing.study import Rating, Scale

_LONGEST_QUESTION = 80
_BRIEFEST_VISIT_S, _LONGEST_VISIT_S = 3, 3 * 3600  # beyond these, the other unit is likelier


def log_trials(
    table: TextTable, answers: Answers, time_zone: str | None
) -> tuple[VisitTrials, ...]:
    stimulus = answers.column(Meaning.STIMULUS)
    if stimulus is None:
        raise InputError(f"Say which column of {table.file_name} is the stimulus.")
    own = _trial_rows(table, stimulus, answers)
    numbers = _trial_numbers(table, own, answers)
    unit = answers.time_unit or _programs_unit(table, answers)
    ratings = _ratings(table, own, numbers, answers, unit)

    rows = table[own]
    by_trial = rows.frame.group_by(pl.Series("\0", numbers[own]), maintain_order=True)
    frame = by_trial.agg(pl.all().drop_nulls().first()).drop("\0")
    if end := answers.column(Meaning.END):
        frame = frame.with_columns(by_trial.agg(pl.col(end).drop_nulls().last())[end])
    frame = frame.with_columns(pl.Series(stimulus, [*map(stimulus_code, frame[stimulus])]))
    lines = rows.lines[np.unique(numbers[own], return_index=True)[1]]
    visits = trials_in(replace(rows, frame=frame, lines=lines), answers, ratings, time_zone, unit)
    if not unit:
        _check_seconds(rows, answers, visits)
    return visits


def _check_seconds(table: TextTable, answers: Answers, visits: Sequence[VisitTrials]) -> None:
    """A log in milliseconds may have lost the columns that tell its program."""
    column = answers.column
    onset = column(Meaning.ONSET) or column(Meaning.END)
    length = None if answers.duration_s else column(Meaning.END) or column(Meaning.DURATION)
    for visit in visits:
        traces = (r.times_s for t in visit.trials for r in t.ratings if r.times_s is not None)
        for name, total_s in (
            (onset, visit.trials[-1].onset_s - visit.trials[0].onset_s),
            (length, sum(trial.duration_s for trial in visit.trials)),
            (column(Meaning.TIME), sum(np.ptp(times_s) for times_s in traces)),
        ):
            if total_s > _LONGEST_VISIT_S:
                refuse_unitless(table, name, f"a visit would last {total_s / 3600:.0f} hours")


def _programs_unit(table: TextTable, answers: Answers) -> str | None:
    if program_of(table.names) not in IN_MILLISECONDS:
        return None
    times = map(answers.column, (Meaning.ONSET, Meaning.END, Meaning.DURATION, Meaning.TIME))
    for column in filter(None, (*times, table.find(JSPSYCH_END))):
        refuse_thousands_marks(table, [column], "ms")
    if onset := answers.column(Meaning.ONSET) or answers.column(Meaning.END):
        stamps = np.unique(table.numbers_and_faults(onset)[0])
        stamps = stamps[~np.isnan(stamps)]
        if len(stamps) > 2 and (span_s := np.ptp(stamps) / 1000) < _BRIEFEST_VISIT_S:
            refuse_unitless(
                table, onset, f"all trials would begin within {span_s:g} s", "milliseconds"
            )
    return "ms"


def stimulus_code(cell: str | None) -> str:
    """A file stands for the stimulus of its name, as its video does when that is added."""
    found = MEDIA_FILE.fullmatch(cell or "")
    return found[1] if found else _without_markup(cell or "")


def _without_markup(cell: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", cell)).split())


def _trial_rows(table: TextTable, stimulus: str, answers: Answers) -> Mask:
    cells = table.texts(stimulus)
    own = np.array(cells) != ""
    for column, value in answers.only.items():
        own &= [code_key(cell) == code_key(value) for cell in table.texts(table.require(column))]
    if not answers.only and program_of(table.names) == "jsPsych" and names_media(table, stimulus):
        own &= [bool(MEDIA_FILE.fullmatch(cell)) for cell in cells]  # the rest are instructions
    if not own.any():
        raise InputError(f"No row of {table.file_name} names a stimulus in “{stimulus}”.")
    return own


def _trial_numbers(table: TextTable, own: Mask, answers: Answers) -> Ints:
    """For each row, the trial that it is part of or follows; -1 before the first."""
    telling = (Meaning.PARTICIPANT, Meaning.VISIT, Meaning.STIMULUS, Meaning.ONSET)
    columns = list(filter(None, map(answers.column, telling)))
    runs = table.frame.filter(own).select(pl.struct(pl.col(columns).forward_fill()).rle_id())
    starts = np.diff(runs.to_series().to_numpy().astype(int), prepend=-1) > 0
    # Where most trials have one row, a stimulus on two rows running was shown twice.
    if not answers.column(Meaning.ONSET) and starts.mean() > 0.5:
        starts[:] = True
    begins = np.zeros(len(table), bool)
    begins[own] = starts
    return np.cumsum(begins) - 1


def _ratings(
    table: TextTable, own: Mask, numbers: Ints, answers: Answers, unit: str | None
) -> list[tuple[Rating, ...]]:
    found = list(_rated_rows(table, own, numbers, answers))
    dimensions = dimensions_of([label for label, _, _ in found])
    time = answers.column(Meaning.TIME)
    refuse_thousands_marks(table, [time], unit)
    times_s = parse_times(table, time, stated_unit(table, time) or unit).seconds if time else None
    by_trial: list[tuple[Rating, ...]] = [()] * (numbers[-1] + 1)
    for label, column, rows in found:
        dimension, rated = dimensions[label], table[rows]
        ends = answers.scales.get(dimension)
        scale = scale_in_header(column) or (Scale(*ends) if ends else None)
        values = rated.numbers(column)
        check_within(rated, column, values, scale)
        rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
        for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(numbers[rows])) + 1):
            if len(part):
                rating = Rating(dimension, values[part], None, scale, answers.rater)
                by_trial[numbers[rows[part[0]]]] += (
                    _one_or_a_trace(rating, times_s, rows[part], table, column),
                )
    return by_trial


def _rated_rows(
    table: TextTable, own: Mask, numbers: Ints, answers: Answers
) -> Iterator[tuple[str, str, Ints]]:
    """What is rated, in which column and on which rows."""
    for column in answers.all_columns(Meaning.RATING):
        filled = table.frame[column].is_not_null().to_numpy() & (numbers >= 0)
        question = None if known_dimension(column) else answers.column(Meaning.QUESTION)
        if (filled & own).any():
            filled &= own
        else:  # each rating has a screen of its own, after the stimulus
            filled &= ~np.isnan(table.numbers_and_faults(column)[0])
            if not question and not known_dimension(column):
                question = answers.column(Meaning.STIMULUS)
        by_question, asked = defaultdict(list), table.texts(question)
        for row in np.flatnonzero(filled):
            by_question[_without_markup(asked[row]).casefold()[:_LONGEST_QUESTION]].append(row)
        for label, rows in by_question.items():
            yield label or column, column, np.array(rows)


def _one_or_a_trace(
    rating: Rating, times_s: Floats | None, rows: Ints, table: TextTable, column: str
) -> Rating:
    if times_s is not None:
        timed = np.flatnonzero(~np.isnan(times_s[rows]))
        if len(timed) > 1:
            order = timed[in_time_order(times_s[rows[timed]])]
            return replace(rating, values=rating.values[order], times_s=times_s[rows[order]])
    if len(differing := np.flatnonzero(rating.values != rating.values[0])):
        raise table.error(
            rows[differing[0]],
            column,
            "a second rating in one trial. Say which column names the question, or gives the time.",
        )
    return replace(rating, values=rating.values[:1])
