"""Finds, in a table's first lines, its separator, its header and where the data begins."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from processing.names import fold, told_apart
from processing.readers.table_numbers import MISSING, find_decimal_mark
from processing.readers.units import known_unit, split_unit

Row = list[str]
SPACES = " "
_SEPARATORS = "\t;|,"
_BODY_ROWS = 60
_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?[-)]?|[-+]?inf(inity)?", re.I)
_MOMENT = re.compile(
    r"\d{1,4}[-/.:]\d\d?[-/.:\d\sTZ+,]*(\s?[AP]M|UTC|GMT)?"
    r"|(\d\d?[ -][a-z]{3,9}|[a-z]{3,9} \d\d?),?[ -]\d{4}.*",
    re.I,
)
_NUMBER_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s*(\D+)")
_RULE = re.compile(r"[-%=*_#:]{3,}")


@dataclass(frozen=True)
class TableShape:
    separator: str
    names: tuple[str, ...]  # distinct; `column 3` where the file gives none
    units: tuple[str, ...]  # from a units row or the header; "" where not stated
    has_header: bool
    preamble: tuple[tuple[str, ...], ...]  # the rows above the header, without their empty cells
    skipped_lines: int
    decimal_mark: str | None
    numeric: tuple[str, ...]  # the columns whose first rows are mostly numbers
    textual: tuple[str, ...]  # and those whose first rows are mostly something else


@lru_cache(4096)
def column_key(name: str) -> str:
    """The form in which column names are compared: `Start (s)` is `start`."""
    bare, unit = split_unit(name)
    return fold(
        re.sub(r"[\s_/,]+(in[\s_])?[^\s_/,]+$", "", bare) if unit and bare == name else bare
    )


@lru_cache(2)  # a file is sorted by its first lines, and then read
def find_shape(lines: Sequence[str], expect: frozenset[str]) -> TableShape:
    """`expect` holds column keys, by which the header of a table of words is recognised."""
    lines = _with_quoted_breaks_joined([unicodedata.normalize("NFC", line) for line in lines])
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.I)
    if declared:
        lines = ["", *lines[1:]]
    separator = declared[1] if declared else _find_separator(lines)
    rows = [_split(line, separator) for line in lines]
    header, first_data = _find_header(rows, expect)

    labels = [] if header is None else [re.sub(r"^[#%]\s*", "", rows[header][0]), *rows[header][1:]]
    unit_row: Row = []
    while header is not None and first_data < len(rows):
        row = rows[first_data]
        if not unit_row and _is_units(row) and _stands_over_values(row, rows[first_data + 1 :]):
            unit_row = row
        elif not _is_rule(row):
            break
        first_data += 1
    body = [row for row in rows[first_data:] if any(row) and not row[0].startswith("# ")]
    # Some programs end each row, but not the header, with a separator.
    only_padding = not labels or not any(any(row[len(labels) :]) for row in body)
    width = max(len(labels), _usual_width(body) if only_padding else 0)
    labels += [""] * (width - len(labels))
    names = told_apart([label or f"column {n + 1}" for n, label in enumerate(labels)])
    units = [
        re.sub(r"^[(\[](.*)[)\]]$", r"\1", _at(unit_row, n)) or split_unit(labels[n])[1]
        for n in range(width)
    ]

    shares = [_share(body[:200], n, numbers_only=True) for n in range(width)]
    above = rows[: first_data if header is None else header]
    return TableShape(
        separator=separator,
        names=tuple(names),
        units=tuple(unit if (usual := known_unit(unit)) is None else usual for unit in units),
        has_header=header is not None,
        preamble=tuple(tuple(filter(None, row)) for row in above if any(row)),
        skipped_lines=first_data,
        decimal_mark=find_decimal_mark(body, separator),
        numeric=tuple(n for n, s in zip(names, shares, strict=True) if s is not None and s >= 0.5),
        textual=tuple(n for n, s in zip(names, shares, strict=True) if s is not None and s < 0.5),
    )


def given_shape(
    lines: Sequence[str], names: Sequence[str], skip: int, separator: str, decimal_mark: str | None
) -> TableShape:
    """For a table whose columns are named elsewhere, with `skip` lines above its data."""
    body = lines[skip:]
    # Naming the empty cell after a trailing separator keeps the loader on its fast path.
    names = (*names, "spare") if body and body[0].endswith(separator) else tuple(names)
    mark = decimal_mark or find_decimal_mark([line.split(separator) for line in body], separator)
    return TableShape(separator, names, ("",) * len(names), False, (), skip, mark, names, ())


def adds_a_cell(row: Row, shape: TableShape, lines: Sequence[str]) -> bool:
    """False where a comma within a number, or unnamed row names, may have shifted the cells."""
    width, first = len(shape.names), _split(lines[shape.skipped_lines], shape.separator)
    if any(map(str.strip, row[width + 1 :])) or _at(first, width):
        return False
    if shape.separator != "," or not re.match(r"[\d.]", row[width]):
        return bool(shape.numeric)
    points = ["." in cell for cell in row[:width]]
    return points[-1] and points == ["." in cell for cell in first[:width]]


def with_unnamed_column(shape: TableShape) -> TableShape:
    names = told_apart([*shape.names, f"column {len(shape.names) + 1}"])
    return replace(shape, names=tuple(names), units=(*shape.units, ""))


def _with_quoted_breaks_joined(lines: Sequence[str]) -> list[str]:
    """A row that runs over several lines takes the first of them, and leaves the others empty."""
    joined = list(lines)
    odd = [n for n, line in enumerate(lines) if line.count('"') % 2]
    for first, last in zip(odd[0::2], odd[1::2], strict=False):
        if last - first < 100 and re.search(r'(^|[,;\t|])"[^"]*$', lines[first]):
            joined[first : last + 1] = [" ".join(lines[first : last + 1]), *[""] * (last - first)]
    return joined


def _split(line: str, separator: str) -> Row:
    if separator == SPACES:
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [" ".join(cell.split()) for cell in cells]


def _at(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 1


def _is_number(cell: str) -> bool:
    if _NUMBER.fullmatch(cell):
        return cell.count(".") < 2 or not re.match(r"\d\d?\.\d\d?\.\d{4}", cell)
    with_unit = _NUMBER_WITH_UNIT.fullmatch(cell)
    return bool(with_unit and known_unit(with_unit[1]))


def _is_value(cell: str) -> bool:
    return _is_number(cell) or bool(_MOMENT.fullmatch(cell))


def _share(rows: Sequence[Row], column: int, numbers_only: bool = False) -> float | None:
    """How many of a column's filled cells are numbers or moments; None if it has none."""
    cells = [cell for row in rows if (cell := _at(row, column)).lower() not in MISSING]
    return (
        sum(map(_is_number if numbers_only else _is_value, cells)) / len(cells) if cells else None
    )


def _find_separator(lines: Sequence[str]) -> str:
    lines = [line for line in lines if line.strip()]
    sample = lines[-_BODY_ROWS:]

    def score(separator: str) -> float:
        rows = [row for line in sample if len(row := _split(line, separator)) > 1]
        width = _usual_width(rows)
        regular = [row for row in rows if len(row) == width]
        values = sum(sum(map(_is_value, row[:12])) for row in regular)
        if len(rows) < len(sample) / 3 or (
            separator == SPACES and values < min(width, 12) * len(sample) / 2
        ):
            return 0
        return len(regular) + values / 4

    # Tabs are hardly ever part of a cell.
    if sum(bool(re.search(r"[^,;\s]\t+\S", line)) for line in sample) > 0.8 * len(sample):
        return "\t"
    scores = {
        mark: score(mark) if any(mark in line for line in sample) else 0 for mark in _SEPARATORS
    }
    best = max(scores, key=scores.__getitem__)
    if best == "," and "," not in lines[0] and _is_one_column_of_decimal_commas(lines[1:]):
        return ";"
    return best if scores[best] else SPACES if score(SPACES) else ","


def _is_one_column_of_decimal_commas(lines: Sequence[str]) -> bool:
    return bool(lines) and all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in lines)


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    known = sum(
        known_unit(cell) is not None or cell[0] + cell[-1] in ("()", "[]") for cell in cells
    )
    return (
        known >= 0.4 * len(cells)
        and not any(map(_is_value, cells))
        and any(cell.lower() not in MISSING for cell in cells)
        and sum(len(cell) == 1 and cell.isupper() for cell in cells) < known
    )


def _stands_over_values(row: Row, below: Sequence[Row]) -> bool:
    """Tells a row of units from a first participant whose sex is m."""
    worded = (column for column, cell in enumerate(row) if cell.lower() not in MISSING)
    return any((_share(below[:_BODY_ROWS], column) or 0) >= 0.5 for column in worded)


def _is_rule(row: Row) -> bool:
    """Also true of an empty row."""
    cells = [cell for cell in row if cell]
    return set(cells) <= {"-"} or all(map(_RULE.fullmatch, cells[:2]))


def _find_header(rows: Sequence[Row], expect: Collection[str]) -> tuple[int | None, int]:
    """The header's row, if there is one, and the row after it or the first of the data."""
    worded = ([cell for cell in row if not _NUMBER.fullmatch(cell)] for row in rows[:100] if expect)
    hits = [len(set(map(column_key, cells)) & set(expect)) for cells in worded]
    if not any(hits):
        return _header_by_shape(rows)
    best = max(range(len(hits)), key=lambda n: (hits[n], _filled(rows[n])))
    # One familiar word may also be the key in a row such as “Stimulus,storm”.
    other, _ = _header_by_shape(rows) if hits[best] == 1 else (None, 0)
    if other is not None and hits[other : other + 1] == [1]:
        best = other
    return best, best + 1


def _header_by_shape(rows: Sequence[Row]) -> tuple[int | None, int]:
    used = [n for n, row in enumerate(rows) if any(row)]
    body = [rows[n] for n in used[len(used) // 2 :][-_BODY_ROWS:]]
    width = _usual_width(body)
    valued = [column for column in range(width) if (_share(body, column) or 0) >= 0.5]
    if not valued:
        widest = max(used, key=lambda n: _filled(rows[n]), default=0)
        return widest, widest + 1

    def words_and_values(row: Row) -> tuple[int, int]:
        cells = [cell for column in valued if (cell := _at(row, column)).lower() not in MISSING]
        values = sum(map(_is_value, cells))
        return len(cells) - values, values

    def is_data(row: Row) -> bool:
        words, values = words_and_values(row)
        return values > 0 and words == 0 and len(row) >= width - 1

    runs = (n for at, n in enumerate(used) if all(is_data(rows[m]) for m in used[at : at + 3]))
    run_start = next(runs, used[-1])
    usual_fill = sorted(map(_filled, body))[len(body) // 2]
    wide = [
        n
        for n in used
        if n < run_start
        and 2 * _filled(rows[n]) + (len(rows[n]) == width) > usual_fill
        and words_and_values(rows[n])[0]
    ]
    worded = [n for n in wide if not words_and_values(rows[n])[1]]
    named = (
        [n for n in worded if not (_is_rule(rows[n]) or _is_units(rows[n]))]
        or worded[:1]
        or wide[-1:]
    )
    if not named:
        return None, next((n for n in used if is_data(rows[n])), run_start)
    most = max(_filled(rows[n]) for n in named)
    header, *later = [n for n in named if _filled(rows[n]) >= 0.6 * most]
    for n in later:
        # Words that follow data of their own width, with no break, are a faulty row.
        between = rows[header + 1 : n]
        if all(map(any, between)) and any(map(is_data, between)) and len(rows[header]) == width:
            break
        header = n
    return header, header + 1
