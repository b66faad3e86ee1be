"""The reader for any table with one row a sample and one column a channel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import code_key
from processing.readers.clocks import Times
from processing.readers.guess import guess_kind
from processing.readers.plausibility import could_be_heart_rate, reconsidered
from processing.readers.recording import Channel, ReadOptions, Recording
from processing.readers.table import TableFile, TextTable, UnnamedColumn
from processing.readers.table_columns import ColumnStore
from processing.readers.table_refusals import (
    refuse_other_tables,
    refuse_other_text,
    refuse_several_clocks,
)
from processing.readers.table_shape import column_key, with_unnamed_column
from processing.readers.table_timing import (
    UNNAMED_FIRST,
    Timing,
    at_its_own_rate,
    find_time_column,
    row_stamps,
    stated_rate,
    timing_of,
)
from processing.readers.times import is_time_name
from processing.readers.units import convert, split_unit
from processing.signals import Event, Floats

MAX_LABEL_CHANGES = 20_000
_COUNTERS = {"index", "sample", "samples", "sampleindex", "samplenumber", "row", "n", "frame"}
_IDENTIFIERS = {"participant", "participantid", "subject", "subjectid", "id"}
# Files above this size keep their samples in the precision in which they are stored.
_SINGLE_PRECISION_BYTES = 1 << 24


@dataclass(eq=False)
class _Column:
    header: str
    name: str
    kind: Kind
    unit: str
    by_name_alone: bool
    held_unit: str = ""
    known: int = 0
    faults: int = 0
    first_fault: str = ""


class _Labels:
    """Where each text column changes value, by row. `Film` after `film` is no change."""

    def __init__(self) -> None:
        self._changes: dict[str, list[tuple[int, str]]] = {}

    def add(self, cells: pl.Series, first_row: int) -> None:
        changes = self._changes.setdefault(cells.name, [])
        if len(changes) <= MAX_LABEL_CHANGES:
            runs = cells.fill_null("").rle().struct.unnest().head(MAX_LABEL_CHANGES + 2)
            for length, label in runs.rows():
                if not changes or code_key(changes[-1][1]) != code_key(label):
                    changes.append((first_row, label))
                first_row += length

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self._changes.pop(name, None)

    def events(self, timing: Timing, rows: int) -> Iterator[Event]:
        if timing.rate_hz is None:
            return
        for changes in self._changes.values():
            if 1 < len(changes) <= MAX_LABEL_CHANGES:
                edges = np.array([row for row, _ in changes] + [rows])
                at = edges / timing.rate_hz
                if timing.times_s is not None:
                    at = np.append(
                        timing.times_s[edges[:-1]], timing.times_s[-1] + 1 / timing.rate_hz
                    )
                for (_, label), start, end in zip(changes, at[:-1], at[1:], strict=True):
                    if label:
                        yield Event(float(start), label, float(end - start))


def read(path: Path, options: ReadOptions, scratch: Path | None = None) -> Recording:
    """With `scratch`, a large table's samples are maps of files in it, so keep it until stored."""
    file = TableFile(path)
    refuse_other_text(file)
    try:
        return _read(file, options, scratch)
    except UnnamedColumn:
        file.shape = with_unnamed_column(file.shape)
        return _read(file, options, scratch)


def _read(file: TableFile, options: ReadOptions, scratch: Path | None) -> Recording:
    path, head = file.path, file.head(file.shape.numeric)
    refuse_other_tables(head)
    if not options.time_column:
        refuse_several_clocks(head)
    time_column = (
        head.require(options.time_column) if options.time_column else find_time_column(head)
    )
    columns = _choose_columns(head, time_column, options)
    # A column that starts empty may turn out to hold either samples or markers.
    text_names = [n for n in head.names if n not in file.shape.numeric and n != time_column]
    text_names = [name for name in text_names if not is_time_name(name)]
    large = path.stat().st_size > _SINGLE_PRECISION_BYTES
    precision, single = (np.float32, [c.header for c in columns]) if large else (np.float64, [])

    store, labels, rows, untimed = ColumnStore(scratch), _Labels(), 0, 0
    stamps: Times | None = None
    last_line = 0
    for batch in filter(len, file.batches(file.shape.numeric, single)):
        _check_one_person(batch, head)
        if time_column:
            latest = row_stamps(batch, time_column)
            timed = ~np.isnan(latest.seconds)
            if not timed.all():
                batch, untimed = batch[timed], untimed + int((~timed).sum())
            store.append(time_column, latest.seconds if timed.all() else latest.seconds[timed])
            stamps = stamps or latest
        for column in columns:
            store.append(column.header, _samples(batch, column).astype(precision, copy=False))
        for name in text_names:
            labels.add(batch.frame[name], rows)
        rows += len(batch)
        last_line = int(batch.lines[-1]) if len(batch) else last_line

    notes = [f"{untimed:,} rows with no time were left out."] if untimed else []
    markers = [c for c in columns if c.header in text_names and c.faults > c.known]
    usable = _usable([column for column in columns if column not in markers], path.name, notes)
    labels.discard(column.header for column in usable)
    samples = {column: store.take(column.header) for column in usable}
    if time_column and stamps:
        stamps = replace(stamps, seconds=store.take(time_column))
        kinds = [_likely_kind(column, values) for column, values in samples.items()]
        timing = timing_of(head, time_column, stamps, options, kinds)
    else:
        timing = Timing(options.rate_hz or stated_rate(head))
        if passed_over := last_line - int(head.lines[0]) + 1 - rows:
            notes.append(
                f"{passed_over:,} empty rows or remarks among the samples were left out. If they "
                "stand for missing samples, write NaN in them, or later samples come too early."
            )
    channels = [
        Channel(c.name, c.kind, c.held_unit, values, timing.rate_hz, times_s=timing.times_s)
        for c, values in samples.items()
    ]
    channels = reconsidered(channels, {c.name for c in usable if c.by_name_alone}, notes)
    return Recording(
        format="table",
        channels=tuple(map(_timed, channels, usable)),
        events=tuple(sorted(labels.events(timing, rows), key=lambda event: event.time_s)),
        started_at=timing.started_at,
        notes=(*timing.notes, *notes),
        time_column=time_column,
        first_time_s=0.0 if timing.started_at else timing.first_s,
    )


def _choose_columns(
    head: TextTable, time_column: str | None, options: ReadOptions
) -> list[_Column]:
    kinds = {column_key(name): kind for name, kind in options.kinds.items()}
    units = {column_key(name): unit for name, unit in options.units.items()}
    skipped = {column_key(name) for name in options.skip}
    bare_names = [split_unit(header)[0] for header in head.names]
    columns = []
    for header, bare in zip(head.names, bare_names, strict=True):
        key = column_key(header)
        bookkeeping = is_time_name(bare) or key in _IDENTIFIERS or _is_index(head, header)
        if header == time_column or header in head.shape.textual or key in skipped:
            continue
        if bookkeeping and key not in kinds:
            continue
        name = bare if bare_names.count(bare) == 1 else header
        unit = units.get(key, head.unit(header))
        kind = kinds.get(key) or guess_kind(bare, unit)
        columns.append(_Column(header, name, kind, unit, not unit and key not in kinds))
    return columns


def _is_index(head: TextTable, header: str) -> bool:
    """The unnamed row numbers that pandas and R write first, or a counter that does count."""
    counter = column_key(header) in _COUNTERS
    if not counter and not (head.shape.has_header and header in UNNAMED_FIRST):
        return False
    steps = np.diff(head.numbers_and_faults(header)[0])
    return bool((steps < 0).sum() <= len(steps) / 10 if counter else (steps == 1).all())


def _check_one_person(batch: TextTable, head: TextTable) -> None:
    if column := head.find("participant", "participant id", "subject", "subject id"):
        people = pl.concat([t.frame[column].cast(pl.String) for t in (head, batch)]).drop_nulls()
        if people.str.replace(r"\.0$", "").n_unique() > 1:
            raise InputError(
                f"{head.file_name} holds several people's recordings (column “{column}”). Save "
                "one file for each, so that a person's data can be erased on its own."
            )


def _samples(batch: TextTable, column: _Column) -> Floats:
    values, faults = batch.numbers_and_faults(column.header)
    if len(faults) and not column.faults:
        column.first_fault = str(batch.not_a_number(int(faults[0]), column.header))
    column.faults += len(faults)
    column.known += len(values) - int(np.count_nonzero(np.isnan(values)))
    try:
        values, column.held_unit = convert(values, column.unit, column.kind)
    except InputError as error:
        raise InputError(f"{batch.file_name}, column “{column.header}”: {error}") from None
    return values


def _usable(columns: list[_Column], file_name: str, notes: list[str]) -> list[_Column]:
    usable = []
    for column in columns:
        if column.faults > max(1, 0.05 * column.known) or (column.faults and not column.known):
            notes.append(f"“{column.name}” was left out. {column.first_fault}")
        elif column.known:
            usable.append(column)
            if column.faults:
                notes.append(
                    f"{column.first_fault} Such cells ({column.faults:,}) count as missing."
                )
        elif not column.header.startswith("column "):
            notes.append(f"“{column.name}” was left out: it is empty.")
    if not usable:
        faults = [column.first_fault for column in columns if column.faults]
        raise InputError(
            faults[0]
            if faults
            else f"{file_name} has no column of samples. A recording needs one row for each "
            "sample and a column of numbers for each channel."
        )
    return usable


def _likely_kind(column: _Column, values: Floats) -> Kind:
    """For judging the unit of time. A `pulse` near 70 may be a wave or a rate, so says nothing."""
    either = column.kind in (Kind.ECG, Kind.PPG) and could_be_heart_rate(values)
    either |= column.kind is Kind.HEART_RATE and bool((values[:1000] > 240).mean() > 0.5)
    return Kind.OTHER if column.by_name_alone and either else column.kind


def _timed(channel: Channel, column: _Column) -> Channel:
    values = channel.values
    if channel.rate_hz is None:
        return _timed_by_its_beats(channel) if channel.kind is Kind.BEAT_INTERVAL else channel
    if column.known < len(values) and column.kind is Kind.TRIGGER:
        return replace(channel, values=np.nan_to_num(values))
    channel = at_its_own_rate(channel, column.known)
    if channel.kind is Kind.BEAT_INTERVAL and channel.times_s is not None:
        return replace(channel, rate_hz=None)
    return channel


def _timed_by_its_beats(channel: Channel) -> Channel:
    if np.isnan(channel.values).any():
        return channel
    return replace(channel, times_s=np.cumsum(channel.values, dtype=float) / 1000)
