"""What the readers of text exports share, on top of the table loader."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from processing.readers.table import TableFile, TextTable
from processing.readers.table_shape import given_shape
from processing.readers.table_source import read_blocks
from processing.readers.table_timing import rate_and_times
from processing.signals import Floats


def first_lines(path: Path, count: int = 50) -> list[str]:
    return next(read_blocks(path), b"").decode().split("\n", count)[:count]


def load_headerless(
    path: Path,
    names: Sequence[str],
    skip: int,
    texts: Sequence[str] = (),
    *,
    separator: str,
    decimal_mark: str | None = None,
) -> TextTable:
    """A table whose columns are named elsewhere, with `skip` lines above its data."""
    file = TableFile(path)
    file.shape = given_shape(file.first_lines, names, skip, separator, decimal_mark)
    return file.load(names, numeric=[name for name in file.shape.names if name not in texts])


def load_export(
    path: Path,
    expect: Sequence[str],
    wanted: Callable[[str], object] = bool,
    mark: str | None = None,
) -> TextTable:
    """The wanted columns of a device's table. Those that hold numbers come as numbers.

    `mark` is the decimal mark, for a table whose own cells do not settle it.
    """
    file = TableFile(path, expect)
    file.shape = replace(file.shape, decimal_mark=file.shape.decimal_mark or mark)
    names = list(filter(wanted, file.shape.names)) or None
    return file.load(names, [name for name in file.shape.numeric if wanted(name)]).with_rows()


def timing(
    times_s: Floats, notes: list[str] | None = None
) -> tuple[float | None, float, Floats | None]:
    """A channel's rate, start and times. The times are kept only where they are uneven."""
    if not len(times_s):
        return None, 0.0, None
    rate_hz, uneven_s = rate_and_times(times_s - times_s[0], notes)
    start_s = float(times_s[0])
    return (rate_hz, start_s, None) if uneven_s is None else (rate_hz, 0.0, uneven_s + start_s)


def sample_numbers(counter: Floats, notes: list[str]) -> Floats:
    """Each row's place in the stream, from a counter that shows where packets were lost."""
    highest = np.nanmax(counter, initial=0)
    steps = np.nan_to_num(np.diff(counter))
    # Passing from the highest count to the lowest is one step, whatever their values.
    usual = np.median(steps) if len(steps) else 0
    steps[steps < 0] += highest - np.nanmin(counter, initial=highest) + usual
    if usual <= 0 or steps.sum() > 2 * usual * len(steps):  # not a counter after all
        return np.arange(len(counter), dtype=float)
    numbers = np.r_[0, np.cumsum(np.maximum(np.round(steps / usual), 1))]
    if lost := int(numbers[-1]) + 1 - len(counter):
        notes.append(f"The sample counter shows {lost:,} lost samples, which are left as gaps.")
    return numbers


def without(values: Floats, invalid: Any, what: str, notes: list[str]) -> Floats:
    """Samples that the device marks as no reading become missing, with a note."""
    if count := np.count_nonzero(invalid):
        notes.append(f"{count:,} {what} count as missing.")
    return np.where(invalid, np.nan, values)
