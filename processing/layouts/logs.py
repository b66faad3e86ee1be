"""The logs of PsychoPy, OpenSesame, E-Prime and jsPsych, and nested JSON, as one kind of table."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.layouts.jspsych import JSPSYCH_END, jspsych_rows
from processing.layouts.nested_json import Record, is_json, read_lists
from processing.names import fold
from processing.readers.table import TextTable, load_table
from processing.readers.table_shape import TableShape
from processing.readers.table_source import read_blocks
from processing.readers.units import split_unit

# Patterns for columns that only this program writes. Any sheet may have an `experimentName`.
_PROGRAMS = {
    "PsychoPy": r"psychopyVersion|.+\.this(RepN|TrialN)|thisRow\.t",
    "OpenSesame": r"opensesame_(version|codename)|subject_parity|canvas_backend|count_logger",
    "E-Prime": r"(?-i:ExperimentName)|Display\.RefreshRate|VersionPersist|DataFile\.Basename"
    r"|.+\.(OnsetTime|OffsetTime|RTTime|CRESP)(\[\w+\])?",
    "jsPsych": r"internal_node_id|plugin_version",
}
IN_MILLISECONDS = ("OpenSesame", "E-Prime", "jsPsych")
_JSPSYCH_TRIAL = {fold("trial_type"), fold("trial_index")}
_EPRIME_START = b"*** Header Start ***"
_THOUSANDS = r"[\s'’.,]([0-9]{3})(?-u:\b)"
_NO_VALUE = ["", "None", "null", "NULL", "undefined", "[]", "NA", "nan", "NaN"]


def program_of(columns: Collection[str]) -> str | None:
    for program, pattern in _PROGRAMS.items():
        if any(re.fullmatch(pattern, name, re.IGNORECASE) for name in columns):
            return program
    folded = set(map(fold, columns))
    return "jsPsych" if fold(JSPSYCH_END) in folded and folded & _JSPSYCH_TRIAL else None


def is_eprime_text(path: Path) -> bool:
    return path.suffix.casefold() == ".txt" and _EPRIME_START in next(read_blocks(path), b"")[:99]


def read_log(path: Path, rows: str = "", expect: Collection[str] = ()) -> TextTable:
    """Any table that can be pointed at. `rows` names a JSON file's list; by default its longest."""
    if is_json(path):
        lists = read_lists(path)
        if rows and rows not in lists:
            raise InputError(f"{path.name} has no list “{rows}”. It has: {', '.join(lists)}.")
        # jsPsych's rows are the trials, however long the lists inside them are.
        own = next((name for name, found in lists.items() if program_of(found[0])), None)
        table = table_of_records(path.name, lists[rows or own or next(iter(lists))])
    elif is_eprime_text(path):
        table = table_of_records(path.name, _eprime_frames(path))
    else:
        table = load_table(path, expect)
    program = program_of(table.with_rows().names)
    if not program:
        return table
    records = jspsych_rows(table) if program == "jsPsych" else table.frame.iter_rows(named=True)
    log = table_of_records(path.name, list(records), table.lines.tolist())
    return replace(log, shape=replace(log.shape, decimal_mark=table.shape.decimal_mark))


def table_of_records(name: str, records: Sequence[Record], lines: Sequence[int] = ()) -> TextTable:
    names = dict.fromkeys(key for record in records for key in record)
    frame = pl.DataFrame(
        [pl.Series(key, [_text(one.get(key)) for one in records], pl.String) for key in names]
    )
    return table_of_frame(name, frame.with_columns(pl.all().replace(_NO_VALUE, None)), lines)


def table_of_frame(name: str, frame: pl.DataFrame, lines: Sequence[int] = ()) -> TextTable:
    """`frame` holds text. Without `lines`, rows are numbered from 1."""
    numeric, textual = list[str](), list[str]()
    for cells in frame:
        if len(filled := cells.drop_nulls().head(200)):
            plain = filled.str.replace_all(_THOUSANDS, "${1}").str.replace(",", ".")
            numbers = plain.cast(pl.Float64, strict=False).count()
            (numeric if numbers > len(filled) / 2 else textual).append(cells.name)
    commas = any(frame[column].str.contains(r"^-?\d+,\d+$").any() for column in numeric)
    shape = TableShape(
        separator="\t",
        names=tuple(frame.columns),
        units=tuple(split_unit(column)[1] for column in frame.columns),
        has_header=True,
        preamble=(),
        skipped_lines=0,
        decimal_mark="," if commas else ".",
        numeric=tuple(numeric),
        textual=tuple(textual),
    )
    return TextTable(name, shape, frame, np.array(lines or range(1, frame.height + 1)))


def _text(value: object) -> str | None:
    return None if value is None else str(value).replace("\0", "\ufffd").strip()


def _eprime_frames(path: Path) -> list[Record]:
    """A row for each innermost frame. E-Prime writes a frame after those that lie within it."""
    header: Record = {}
    rows: list[tuple[int, Record]] = []  # each with the outermost level that it has been given
    frame, level = header, 0
    for line in b"".join(read_blocks(path)).decode().splitlines():
        key, colon, value = line.strip().partition(":")
        if key == "Level" and value.strip().isdecimal():
            frame, level = {}, int(value)
        elif key == "*** LogFrame End ***":
            first = len(rows)
            while first and rows[first - 1][0] > level:
                first -= 1
            rows[first:] = [(level, frame | row) for _, row in rows[first:]] or [(level, frame)]
        elif colon and key not in ("LevelName", "Clock.Information"):
            frame[key] = value
    return [header | row for _, row in rows]
