"""Spreadsheets of participants and of stimuli."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from processing.layouts.plan import PlannedParticipant, PlannedStimulus
from processing.names import code_key
from processing.readers.file_names import is_media
from processing.readers.ratings_scales import check_within
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS, codes
from processing.readers.table_shape import column_key
from processing.study import Scale

_CODE = ("code", "id")
_PERSONAL = re.compile(
    r"(participant|subject|contact|home)?((full|first|last|sur|given|family)?name|(email)?address"
    r"|email|((tele|cell|mobile)?phone|mobile|tel)(number|no)?)|dob|dateofbirth|birth(date|day)"
)
_INTENDED_SCALE = Scale(1, 9)


def required_codes(table: TextTable, column: str) -> list[str]:
    found = codes(table, column)
    if "" in found:
        raise table.error(found.index(""), column, "the cell is empty. Fill it in on every row.")
    for row, code in enumerate(found):
        if not code.isprintable() and not code.replace("\u200d", "").isprintable():
            raise table.error(row, column, f"{code!r} holds a control character. Type it again.")
    return found


def _distinct_codes(table: TextTable, column: str) -> list[str]:
    found, first_rows = required_codes(table, column), dict[str, int]()
    for row, code in enumerate(found):
        if (first := first_rows.setdefault(code, row)) != row:
            problem = f"“{code}” is also on line {table.lines[first]}. Keep one row for each."
            raise table.error(row, column, problem)
    return found


def read_participants(path: Path, notes: list[str] | None = None) -> tuple[PlannedParticipant, ...]:
    """Every other column is an attribute. Those that identify people are dropped, with a note."""
    table = load_table(path, (*PARTICIPANT, *_CODE)).with_rows()
    column = table.require(*PARTICIPANT, *_CODE)
    personal = [name for name in table.names if _PERSONAL.fullmatch(column_key(name))]
    if personal and notes is not None:
        notes.append(
            f"{path.name}: columns that identify people were left out: {', '.join(personal)}."
        )
    kept = (name for name in table.names if name not in (column, *personal))
    attributes = {name: _attribute(table, name) for name in kept}
    return tuple(
        PlannedParticipant(
            code, {name: cells[row] for name, cells in attributes.items() if cells[row]}
        )
        for row, code in enumerate(_distinct_codes(table, column))
    )


def _attribute(table: TextTable, column: str) -> list[str]:
    cells = table.texts(column)
    values, unreadable = table.numbers_and_faults(column)
    if len(unreadable) or any(re.match(r"0\d|\d{16}", cell) for cell in cells):
        # A workbook gives every date a time.
        return [code.removesuffix(" 00:00:00") for code in codes(table, column)]
    return ["" if np.isnan(value) else f"{value:.15g}" for value in values]


def media_by_name(files: Iterable[Path]) -> dict[str, Path]:
    """Videos and pictures by the `code_key` of their name, with and without its ending."""
    media = [file for file in files if is_media(file)]
    return {code_key(name): file for file in reversed(media) for name in (file.stem, file.name)}


def read_stimuli(path: Path, media: Sequence[Path] = ()) -> tuple[PlannedStimulus, ...]:
    """Each gets the file among `media` that its video cell names or that is named for it."""
    spellings = (*STIMULUS[:4], *_CODE, *STIMULUS[4:], "name")
    table = load_table(path, (*spellings, "title")).with_rows()
    column = table.require(*spellings)
    titles = table.texts(table.find("title", "description", "name"))
    videos = table.texts(table.find("video", "video file", "file", "filename", "media", "picture"))
    emotions = codes(table, table.find(*EMOTION, "intended emotion", "target emotion"))
    valences, arousals = _intended(table, "valence"), _intended(table, "arousal")
    files = media_by_name(media)
    return tuple(
        PlannedStimulus(
            code,
            titles[row],
            files.get(code_key(PureWindowsPath(videos[row]).name)) or files.get(code_key(code)),
            emotions[row],
            valences[row],
            arousals[row],
        )
        for row, code in enumerate(_distinct_codes(table, column))
    )


def _intended(table: TextTable, dimension: str) -> list[float | None]:
    column = table.find(dimension, f"intended {dimension}", f"{dimension} 1-9")
    if column is None:
        return [None] * len(table)
    values = table.numbers(column)
    check_within(table, column, values, _INTENDED_SCALE)
    return [None if np.isnan(value) else value for value in values.tolist()]
