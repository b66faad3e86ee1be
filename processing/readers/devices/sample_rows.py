"""Text with a whole channel on each line, perhaps after its name."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.names import told_apart
from processing.readers import limits
from processing.readers.devices.named_arrays import name_in, recording_of
from processing.readers.recording import Recording
from processing.readers.source import SourceFile
from processing.readers.table_names import PARTICIPANT, STIMULUS
from processing.readers.table_numbers import find_decimal_mark, parse_numbers
from processing.readers.table_shape import column_key
from processing.readers.table_source import read_blocks

_MOST_ROWS = 64
_FEWEST_SAMPLES_OF_SEVERAL_ROWS = 100
_NO_CHANNELS = {column_key(name) for name in (*PARTICIPANT, *STIMULUS, "id", "trial")}


def accepts(path: Path) -> bool:
    """False of an ordinary table that is merely wide."""
    lines = list(islice(_lines(path), _MOST_ROWS + 1))
    cells = _cells(lines[0][:10_000])[0]
    sideways = len(lines) <= 2 or len(cells) >= _FEWEST_SAMPLES_OF_SEVERAL_ROWS
    return sideways and len(lines) <= _MOST_ROWS and column_key(cells[0]) not in _NO_CHANNELS


def read(source: SourceFile) -> Recording:
    names, rows, indexed = [], [], False
    for number, line in enumerate(_lines(source.path), 1):
        cells, separator = _cells(line)
        mark = find_decimal_mark([cells.head(500).to_list()], separator)
        values, unreadable = parse_numbers(cells, mark)
        indexed = indexed or (number == 1 and not cells[0])
        first = int(indexed or unreadable[0])
        for place in unreadable[first:].arg_true()[:1] + first:
            raise InputError(
                f"{source.path.name}, row {number}, cell {place + 1:,}: “{cells[place][:60]}” is "
                "not a number. Correct or empty the cell."
            )
        row = values[first:].to_numpy()
        # pandas numbers the columns above its rows, and may start each row with its index.
        if number > 1 or unreadable[0] or not np.array_equal(row, np.arange(len(row))):
            names.append(cells[0] if unreadable[0] else "")
            rows.append(row)
    if len(rows) == 1:
        names = [names[0] or name_in(source.path.stem)]
    names = told_apart(name or f"row {number}" for number, name in enumerate(names, 1))
    return recording_of(dict(zip(names, rows, strict=True)), "samples in rows", source)


def _lines(path: Path) -> Iterator[str]:
    for block in read_blocks(path, longest_line=limits.MAX_ROW_OF_SAMPLES_BYTES):
        yield from filter(str.strip, block.decode().splitlines())


def _cells(line: str) -> tuple[pl.Series, str]:
    line = line.strip(" []").replace('"', "")
    separator = next((mark for mark in "\t;," if mark in line), " ")
    line = re.sub(" +", " ", line) if separator == " " else line.rstrip(separator)
    cells = pl.Series([line]).str.split(separator)[0]
    return cells.str.strip_chars(), separator
