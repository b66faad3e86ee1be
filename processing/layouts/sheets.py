"""Spreadsheets of participants and of stimuli."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from processing.layouts.consent import consents
from processing.layouts.personal_data import identifies_people
from processing.layouts.plan import PlannedParticipant, PlannedStimulus
from processing.names import code_key, fold, words
from processing.readers.file_names import is_media, is_subtitles
from processing.readers.ratings_scales import check_within
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS, codes
from processing.study import INTENDED_SCALE

_CODE = ("code", "id")
PEOPLE_WORDS = {"participants", "subjects", "demographics", "people", "teilnehmer", "probanden"}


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


@dataclass(frozen=True)
class AttributeColumn:
    name: str
    identifying: bool  # and so left out unless the researcher chooses it
    examples: tuple[str, ...]


def lists_participants(head: TextTable, path: Path) -> bool:
    """Whether a table has one row for each person, whatever dates and measures it holds."""
    named_so = bool(set(words(path.stem)) & PEOPLE_WORDS)
    column = head.find(*PARTICIPANT, *_CODE * named_so)
    if column is None or (head.find(*STIMULUS) and not named_so):
        return False
    people = list(filter(None, head.texts(column)))
    # A repeated code in a file that is named as such a list is for `read_participants` to report.
    if named_so:
        return len(set(people)) > len(people) / 2
    return len(set(people)) == len(people) > 1


def _participant_table(path: Path) -> tuple[TextTable, str]:
    table = load_table(path, (*PARTICIPANT, *_CODE)).with_rows()
    return table, table.require(*PARTICIPANT, *_CODE)


def attribute_columns(path: Path) -> tuple[AttributeColumn, ...]:
    """What a sheet of participants offers besides their codes."""
    table, code = _participant_table(path)
    return tuple(
        AttributeColumn(
            name,
            identifies_people(table, name),
            tuple(filter(None, dict.fromkeys(_attribute(table, name))))[:3],
        )
        for name in table.names
        if name != code
    )


def read_participants(
    path: Path, notes: list[str] | None = None, keep: Collection[str] | None = None
) -> tuple[PlannedParticipant, ...]:
    """`keep` names the attributes; by default they are all columns that identify nobody."""
    table, column = _participant_table(path)
    notes = [] if notes is None else notes
    others = [name for name in table.names if name != column]
    if keep is None:
        if personal := [name for name in others if identifies_people(table, name)]:
            notes.append(
                f"{path.name}: columns that identify people were left out: {', '.join(personal)}."
            )
        keep = [name for name in others if name not in personal]
    kept = set(map(fold, keep))
    attributes = {name: _attribute(table, name) for name in others if fold(name) in kept}
    people = tuple(
        PlannedParticipant(
            code, {name: cells[row] for name, cells in attributes.items() if cells[row]}, consented
        )
        for row, (code, consented) in enumerate(
            zip(_distinct_codes(table, column), consents(table), strict=True)
        )
    )
    if lacking := sum(person.consented is False for person in people):
        notes.append(
            f"{path.name} does not clearly give consent for {lacking} of {len(people)}. They are "
            "left out of analyses until you mark their consent as given."
        )
    return people


def _attribute(table: TextTable, column: str) -> list[str]:
    cells = table.texts(column)
    values, unreadable = table.numbers_and_faults(column)
    if len(unreadable) or any(re.match(r"0\d|\d{16}", cell) for cell in cells):
        # A workbook gives every date a time.
        return [code.removesuffix(" 00:00:00") for code in codes(table, column)]
    return ["" if np.isnan(value) else f"{value:.15g}" for value in values]


def media_by_name(files: Iterable[Path]) -> dict[str, Path]:
    """Media files by the `code_key` of their name, with and without its ending."""
    media = [file for file in files if is_media(file) and not is_subtitles(file)]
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
    check_within(table, column, values, INTENDED_SCALE)
    return [None if np.isnan(value) else value for value in values.tolist()]
