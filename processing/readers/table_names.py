"""What labs call the columns that identify things, and the codes typed in them."""

import re
import unicodedata
from collections import Counter

from processing.names import code_key, fold
from processing.readers.table import TextTable
from processing.readers.table_numbers import SPREADSHEET_ERRORS

PARTICIPANT = (
    *("participant", "participant id", "participant code", "participants"),
    *("subject", "subject id", "subj", "sub", "pid", "person"),
)
STIMULUS = ("stimulus", "stimulus id", "stimulus code", "stimuli", "clip", "video", "film", "task")
VISIT = ("visit", "session", "sitting")
RATER = ("rater", "rater id", "annotator", "coder", "observer")
EMOTION = ("emotion", "emotion label", "felt emotion")
_NO_CODE = {"n/a", "nan", "null", "-", *SPREADSHEET_ERRORS}


def codes(table: TextTable, column: str | None) -> list[str]:
    """A column of codes, in which `Storm` and `storm ` take the spelling that is most used."""
    cells = table.texts(column)
    counts = Counter(cells)
    tidy = {cell: _tidy(cell) for cell in counts}
    usual: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], _is_odd(cell))):
        usual.setdefault(code_key(tidy[cell]), tidy[cell])
    spelling = {cell: usual[code_key(tidy[cell])] for cell in counts}
    return [spelling[cell] for cell in cells]


def _tidy(cell: str) -> str:
    """Without what a spreadsheet does to whole numbers: 7.0 and 7E+00 are 7."""
    if re.fullmatch(r"\d+\.0+|\d(\.\d+)?E\+\d\d", cell):
        return f"{float(cell):.15g}"
    return "" if cell.casefold() in _NO_CODE else " ".join(cell.split())


def rating_tool(table: TextTable) -> str | None:
    """The rating tool that wrote a table, if its layout gives that away."""
    facts = {fold(cell) for row in table.shape.preamble for cell in row}
    if table.find("second") and ({"multimediafile", "timeofrating"} & facts):
        return "DARMA" if "magnitude" in facts else "CARMA"
    if all(map(table.find, ("second", "lower label", "number of steps"))):
        return "CARMA"
    return "PAGAN" if all(map(table.find, ("videotime", "value", "originalname"))) else None


def _is_odd(cell: str) -> bool:
    return (
        cell.endswith(".")
        or (cell.isalpha() and cell.isupper())
        or not unicodedata.is_normalized("NFKC", cell)
    )
