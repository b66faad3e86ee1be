"""Reads a lab's file as its answers say."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from processing.codes import check_codes
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.answers import Answers, Content, Meaning
from processing.layouts.lab_file import LabFile
from processing.layouts.log_trials import log_trials, stimulus_code
from processing.layouts.logs import program_of, read_log, table_of_frame, table_of_records
from processing.layouts.meanings import dimensions_of
from processing.layouts.nested_json import is_json, read_lists
from processing.layouts.trial_sheet import VisitTrials, read_trials
from processing.names import told_apart
from processing.readers import FileGroup, read_group
from processing.readers.devices.events import read_events
from processing.readers.guess import guess_kind
from processing.readers.ratings import RatingOptions, read_ratings
from processing.readers.ratings_trace import ReadRatings
from processing.readers.recording import Recording
from processing.readers.source import blaming
from processing.readers.table import TextTable
from processing.readers.units import can_convert, split_unit
from processing.study import Scale

_LABELS = (Meaning.PARTICIPANT, Meaning.STIMULUS, Meaning.RATER, Meaning.EMOTION, Meaning.QUESTION)


def must_be_pointed_at(file: LabFile) -> bool:
    """In these, a name such as `valence` or `start` may mean anything."""
    return is_json(file.path) or bool(program_of(file.columns))


def _pointed(file: LabFile) -> tuple[TextTable, Answers]:
    """The table, and the answers with its own spelling of each column."""
    answers = file.answers
    if not answers.columns:
        raise InputError("Say what the columns mean: on the review page, or in a study.json.")
    table = read_log(file.path, answers.rows, answers.columns)
    spelt = {n if n in table.names else table.require(n): m for n, m in answers.columns.items()}
    return table, answers.model_copy(update={"columns": spelt})


def trials_of(file: LabFile, time_zone: str | None) -> tuple[VisitTrials, ...]:
    answers = file.answers
    with blaming(file.path):
        if answers.columns or must_be_pointed_at(file):
            visits = log_trials(*_pointed(file), time_zone)
        else:
            scales = {dimension: Scale(*ends) for dimension, ends in answers.scales.items()}
            visits = read_trials(file.path, time_zone, scales, answers.time_unit)
    restated = []
    for visit in visits:
        trials = tuple(replace(t, ratings=answers.restated(t.ratings)) for t in visit.trials)
        check_codes(file.path.name, visit.participant, visit.name)
        for trial in trials:
            dimensions = (rating.dimension for rating in trial.ratings)
            check_codes(file.path.name, trial.stimulus, trial.condition, trial.emotion, *dimensions)
        restated.append(replace(visit, trials=trials))
    return tuple(restated)


def ratings_of(file: LabFile) -> ReadRatings:
    answers = file.answers
    options = RatingOptions.parse(answers.model_dump(include=set(RatingOptions.model_fields)))
    # A scale may be given under a dimension's name in the file or under its new one.
    renamed = {answers.dimensions.get(name, name): ends for name, ends in answers.scales.items()}
    options = options.model_copy(update={"scales": options.scales | renamed})
    with blaming(file.path):
        pointed = answers.columns or must_be_pointed_at(file)
        read = read_ratings(_as_a_plain_table(*_pointed(file)) if pointed else file.path, options)
    left_out = {answers.dimensions.get(name, name) for name in answers.skip}
    read = replace(read, traces=tuple(t for t in read.traces if t.dimension not in left_out))
    for trace in read.traces:
        check_codes(read.name, trace.dimension, trace.rater, trace.participant)
    for label in read.emotions:
        check_codes(read.name, label.emotion, label.participant)
    return read


def _as_a_plain_table(table: TextTable, answers: Answers) -> TextTable:
    names = {column: m.value for m in _LABELS if (column := answers.column(m))}
    rated = answers.all_columns(Meaning.RATING)
    names |= (
        {rated[0]: "rating"} if answers.column(Meaning.QUESTION) and rated else dimensions_of(rated)
    )
    if time := answers.column(Meaning.TIME):
        names[time] = f"time ({unit})" if (unit := table.unit(time)) else "time"
    frame = table.frame.select(
        pl.nth(table.names.index(old)).alias(new) for old, new in names.items()
    )
    if "stimulus" in frame.columns:
        cells = frame["stimulus"]
        frame = frame.with_columns(
            cells.replace({c: stimulus_code(c) for c in cells.drop_nulls().unique()})
        )
    return table_of_frame(table.file_name, frame, table.lines.tolist())


def owner_in(file: LabFile) -> str:
    """Of a recording in which a column has been pointed at as the participant."""
    if file.content is not Content.RECORDING or not file.answers.column(Meaning.PARTICIPANT):
        return ""
    table, answers = _pointed(file)
    owner, *others = {*table.texts(answers.column(Meaning.PARTICIPANT))} - {""} or {""}
    if others:
        raise InputError(
            f"{file.path.name} holds several people's recordings. Save one file for each, so that "
            "a person's data can be erased on its own."
        )
    return owner


def recordings_of(file: LabFile, scratch: Path) -> dict[str, Recording]:
    """By stimulus if the file holds a piece for each; otherwise one, under ""."""
    with blaming(file.path):
        if file.content is Content.EVENTS:
            return {"": read_events(file.path)}
        if not (file.answers.columns or is_json(file.path)):
            return {"": _named(file.group, file.answers, scratch)}
        return _pieces(file, scratch)


def _named(group: FileGroup, answers: Answers, scratch: Path) -> Recording:
    """A new name says what a header would: `corrugator (mV)` is EMG, in millivolts."""
    kinds, units, names = dict(answers.kinds), dict(answers.units), {}
    for old, typed in answers.names.items():
        names[old], unit = split_unit(typed)
        if unit:
            units.setdefault(old, unit)
        kind = guess_kind(names[old], units.get(old, ""))
        if kind is not Kind.OTHER and can_convert(units.get(old, ""), kind):
            kinds.setdefault(old, kind)
    recording = read_group(
        group, answers.model_copy(update={"kinds": kinds, "units": units}), scratch
    )
    called = told_apart(names.get(channel.name, channel.name) for channel in recording.channels)
    channels = (replace(c, name=name) for c, name in zip(recording.channels, called, strict=True))
    return replace(recording, channels=tuple(channels))


def _pieces(file: LabFile, scratch: Path) -> dict[str, Recording]:
    table, answers = _pointed(file)
    stimulus, time = answers.column(Meaning.STIMULUS), answers.column(Meaning.TIME)
    tables = [(table, answers.all_columns(Meaning.SIGNAL))]
    if is_json(file.path) and time and not answers.rows:
        # Sensors of different rates each have a list, with the same field for the time.
        for rows in list(read_lists(file.path).values())[1:]:
            if time in rows[0] and len(rows) > 1:
                other = table_of_records(table.file_name, rows)
                tables.append((other, [n for n in other.shape.numeric if n not in table.names]))
    parts = defaultdict(list)
    for table, signals in filter(lambda pair: pair[1], tables):
        groups = (
            table.frame.partition_by(stimulus, as_dict=True) if stimulus else {("",): table.frame}
        )
        for (label,), frame in groups.items():
            path = Path(mkdtemp(dir=scratch), f"{file.path.stem}.csv")
            frame.select(*filter(None, [time]), *signals).write_csv(path)
            timed = answers.model_copy(update={"time_column": time})
            parts[stimulus_code(label)].append(_named(FileGroup(path), timed, scratch))
    if not parts:
        raise InputError(f"Say which columns of {file.path.name} are signals.")
    return {code: _joined(recordings) for code, recordings in parts.items()}


def _joined(parts: list[Recording]) -> Recording:
    def start_s(part: Recording) -> float:
        return part.started_at.timestamp() if part.started_at else part.first_time_s

    first = min(parts, key=start_s)
    channels = (
        replace(
            c, start_s=c.start_s + lag_s, times_s=None if c.times_s is None else c.times_s + lag_s
        )
        for part in parts
        for lag_s in [start_s(part) - start_s(first)]
        for c in part.channels
    )
    notes = dict.fromkeys(note for part in parts for note in part.notes)
    return replace(first, channels=tuple(channels), notes=tuple(notes))
