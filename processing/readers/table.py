"""Any CSV, TSV, gzip or workbook as named columns whose rows remember their line in the file."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.readers import limits
from processing.readers.table_numbers import EITHER, parse_numbers
from processing.readers.table_shape import SPACES, TableShape, adds_a_cell, column_key, find_shape
from processing.readers.table_source import read_blocks
from processing.signals import Floats, Ints, Mask

_Parsed = tuple[bytes, pl.DataFrame | None]
_HEAD_LINES = 400
_USUAL_GAPS = ["NA", "n/a", "N/A", "#N/A", "null", "NULL", "None"]
_ENDLESS = 1e30  # beyond any measurement: infinity, or a device's mark for “no value”
_REMARK = r"^(#+( |$)|```|//)"
_SUMMARY = r"(?i)^((grand )?totals?|sum|mean|average):?$"


class UnnamedColumn(InputError):
    """Rows have one more cell than the header, as when a recorder begins to add markers."""


@dataclass(frozen=True, eq=False)
class TextTable:
    """Columns are trimmed text with null for an empty cell, or floats if asked for as numeric."""

    file_name: str
    shape: TableShape
    frame: pl.DataFrame
    lines: Ints

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, rows: Mask | Ints) -> "TextTable":
        picked = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(self, frame=self.frame[picked], lines=self.lines[picked])

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    def find(self, *spellings: str) -> str | None:
        """The column that the earliest spelling names, whatever its case, punctuation or unit."""
        by_key = {column_key(name): name for name in reversed(self.names)}
        return next((by_key[key] for key in map(column_key, spellings) if key in by_key), None)

    def require(self, *spellings: str) -> str:
        if name := self.find(*spellings):
            return name
        raise InputError(
            f"{self.file_name} has no “{spellings[0]}” column. Its columns are: "
            f"{', '.join(self.names[:20])}. Add or rename one."
        )

    def with_rows(self) -> "TextTable":
        if not len(self):
            raise InputError(
                f"{self.file_name} has a header but no rows. Export it again, or leave it out."
            )
        return self

    def unit(self, column: str) -> str:
        return self.shape.units[self.shape.names.index(column)]

    def texts(self, column: str | None) -> list[str]:
        """A column's cells; all empty for no column."""
        if column is None:
            return [""] * len(self)
        return self.frame[column].cast(pl.String).fill_null("").to_list()

    def numbers(self, column: str) -> Floats:
        """NaN for an empty cell, a mark such as n/a, or infinity. Anything else is refused."""
        values, unreadable = self.numbers_and_faults(column)
        if len(unreadable):
            raise self.not_a_number(int(unreadable[0]), column)
        return values

    def numbers_and_faults(self, column: str) -> tuple[Floats, Ints]:
        """The numbers, and the rows that are NaN because their cell is not one."""
        cells, unreadable = self.frame[column], np.empty(0, int)
        if cells.dtype == pl.String:
            cells, faults = parse_numbers(cells, self.shape.decimal_mark)
            unreadable = faults.arg_true().to_numpy()
        values = cells.to_numpy()
        if len(values) and not -_ENDLESS < values.min() <= values.max() < _ENDLESS:
            values = np.where(np.abs(values) < _ENDLESS, values, np.nan)
        return values, unreadable

    def not_a_number(self, row: int, column: str) -> InputError:
        cell = self.frame[column][row]
        if re.fullmatch(r"[-+]?\d+[.,]\d{3}", cell):
            return self.error(
                row,
                column,
                f"the mark in “{cell}” could set off decimals or thousands. Save the numbers "
                "with no thousands mark, and any decimals after a point.",
            )
        return self.error(row, column, f"“{cell[:60]}” is not a number. Correct or empty the cell.")

    def error(self, row: int, column: str | None, problem: str) -> InputError:
        where = f", column “{column}”" if column else ""
        return InputError(f"{self.file_name}, line {self.lines[row]}{where}: {problem}")


class TableFile:
    """Knows the table's shape from its first lines, and reads the rest in batches."""

    def __init__(self, path: Path, expect: Collection[str] = ()) -> None:
        self.path = path
        self._expect = {column_key(name) for name in expect}
        head = next(read_blocks(path, self._expect), b"").decode()
        if not head.strip():
            raise InputError(f"{path.name} is empty. Export or copy it again.")
        if len(re.findall(r"[\x00-\x08\x0e-\x1a]", head[:4096])) > 40:
            raise InputError(f"{path.name} is not a table. Export it as CSV, TSV or .xlsx.")
        head = head.replace("\0", "")
        self.first_lines = [
            line.rstrip("\r") for line in head.split("\n", _HEAD_LINES)[:_HEAD_LINES]
        ]
        if max(map(max(self.first_lines, key=len).count, ",;\t")) > 2 * limits.MAX_COLUMNS:
            raise self._too_wide()

    @cached_property
    def shape(self) -> TableShape:
        """A reader that knows its device's layout sets this instead."""
        shape = find_shape(tuple(self.first_lines), frozenset(self._expect))
        if len(shape.names) > limits.MAX_COLUMNS:
            raise self._too_wide()
        return shape

    def head(self, numeric: Collection[str] = ()) -> TextTable:
        """The first batch that has rows."""
        for batch in self.batches(numeric):
            if len(batch):
                break
        return batch.with_rows()

    @property
    def _separator(self) -> str:
        return self.shape.separator.replace(SPACES, "\t")

    def batches(
        self, numeric: Collection[str] = (), single: Collection[str] = ()
    ) -> Iterator[TextTable]:
        """At least one batch. A `numeric` column is text only in a batch where it is untidy.

        Those also in `single` need only single precision.
        """
        blocks = read_blocks(self.path, self._expect)
        *skipped, rest = next(blocks).split(b"\n", self.shape.skipped_lines)
        line = self.shape.skipped_lines + 1
        first = rest if len(skipped) == self.shape.skipped_lines else b""
        types = {name: pl.Float32() if name in single else pl.Float64() for name in numeric}
        parse = partial(self._parse_tidy, types=types)
        for block, frame in chain(map(parse, [first]), _ahead(parse, blocks)):
            if frame is None:
                frame, lines = self._parse_ragged(block, line)
                line += block.count(b"\n")
            else:
                lines, line = np.arange(line, line + frame.height), line + frame.height
            yield _without_non_data(TextTable(self.path.name, self.shape, frame, lines))

    def load(
        self, columns: Sequence[str] | None = None, numeric: Collection[str] = ()
    ) -> TextTable:
        frames, lines = [], []
        for batch in self.batches(numeric):
            floats = [pl.Series(name, batch.numbers(name), pl.Float64) for name in numeric]
            frames.append(batch.frame.with_columns(floats).select(columns or batch.names))
            lines.append(batch.lines)
        return TextTable(self.path.name, self.shape, pl.concat(frames), np.concatenate(lines))

    def _too_wide(self) -> InputError:
        return InputError(
            f"{self.path.name} has more than {limits.MAX_COLUMNS:,} columns. A table needs one "
            "row for each sample and one column for each channel."
        )

    def _parse_tidy(self, block: bytes, types: Mapping[str, pl.DataType]) -> _Parsed:
        """The fast way. There is no frame if the block has anything that it would misread."""
        if self.shape.separator == SPACES:
            block = _tabs_for_spaces(block)
        if len(self.shape.names) == 1 and b'""' in block:  # a lone missing value, from pandas
            block = re.sub(rb'(?m)^""(?=\r?$)', b"NaN", block)
        quoted, mark = b'"' in block, self.shape.decimal_mark
        if quoted and (b' "' in block or block.count(b'"') % 2):
            return block, None
        if mark == EITHER or (mark == "," and re.search(rb"\.\d{3}\b", block)):
            types = {}
        attempts = [(types, None), (types, _USUAL_GAPS)] if types else []
        for floats, gaps in [*attempts, ({}, None)]:
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(
                    block,
                    has_header=False,
                    separator=self._separator,
                    schema={name: floats.get(name, pl.String()) for name in self.shape.names},
                    null_values=gaps,
                    quote_char='"' if quoted else None,
                    decimal_comma=mark == "," and self._separator != ",",
                )
                if gaps and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
                    continue  # only as text does a row of NA differ from an empty one
                if not quoted or frame.height == block.count(b"\n") + (block[-1:] != b"\n"):
                    return block, frame
        return block, None

    def _parse_ragged(self, block: bytes, line: int) -> tuple[pl.DataFrame, Ints]:
        separator = self._separator
        width = len(self.shape.names)
        text = io.StringIO(block.decode(), newline="").readlines()
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        rows, lines, at = [], [], line
        try:
            for row in reader:
                if any(map(str.strip, row[width:])) and not re.match(_REMARK, row[0]):
                    added = adds_a_cell(row, self.shape, self.first_lines)
                    raise (UnnamedColumn if added else InputError)(
                        f"{self.path.name}, line {at}: {len(row)} cells where the table has "
                        f"{width} columns. Put quotes around a cell that holds the separator, "
                        "such as a number with a decimal comma."
                    )
                if reader.line_num > at - line + 1:
                    # A cell may hold line breaks, but a stray mark must not swallow other rows.
                    own = [own.rstrip() + "\n" for own in text[at - line : reader.line_num]]
                    next(csv.reader(own, reader.dialect, strict=True))
                rows.append(row[:width] + [""] * (width - len(row)))
                lines.append(at)
                at = line + reader.line_num
        except csv.Error:
            raise InputError(
                f"{self.path.name}, line {at}: a quotation mark is never closed. Remove it."
            ) from None
        schema = dict.fromkeys(self.shape.names, pl.String)
        return pl.DataFrame(rows, schema, orient="row"), np.array(lines, int)


def _tabs_for_spaces(block: bytes) -> bytes:
    block = block.translate(bytes.maketrans(b" ", b"\t"), b"\r")
    while b"\t\t" in block:
        block = block.replace(b"\t\t", b"\t")
    return block.replace(b"\n\t", b"\n").replace(b"\t\n", b"\n").strip(b"\t")


def _ahead(parse: Callable[[bytes], _Parsed], blocks: Iterator[bytes]) -> Iterator[_Parsed]:
    """Parses the next blocks while the caller works on the present one."""
    with ThreadPoolExecutor(2) as pool:
        waiting: deque[Future[_Parsed]] = deque()
        for block in blocks:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > 2:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _without_non_data(table: TextTable) -> TextTable:
    """Trims text, and drops empty rows, remarks, repeats of the header and a row of totals."""
    frame = table.frame
    text_names = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    if not text_names and not all(frame.null_count().row(0)):
        return table
    trimmed = pl.col(pl.String).str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    trimmed = trimmed.str.strip_chars(" \t\r\n\0\ufeff\u200b").replace("", None)
    # PostgreSQL cannot store a null, and dropping one could join two numbers into a third.
    frame = frame.with_columns(trimmed.str.replace_all("\0", "\ufffd", literal=True))
    unwanted = pl.all_horizontal(pl.all().is_null())
    if text_names[:1] == frame.columns[:1]:
        first = pl.coalesce(text_names) if len(text_names) == frame.width else pl.nth(0)
        unwanted |= first.str.contains(_REMARK)
        unwanted |= first.str.contains(_SUMMARY) & (pl.int_range(pl.len()).reverse() < 5)
    if len(text_names) == frame.width:
        unwanted |= pl.all_horizontal(pl.nth(n) == name for n, name in enumerate(text_names[:3]))
    keep = frame.select(~unwanted.fill_null(False)).to_series().to_numpy()
    table = replace(table, frame=frame)
    return table if keep.all() else table[keep]


def load_table(path: Path, expect: Collection[str] = ()) -> TextTable:
    """The whole table as text. `expect` lists likely column names, to help find the header."""
    return TableFile(path, expect).load()
