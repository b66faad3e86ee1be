"""Columns of times: numbers in some unit, Unix time, dates with times, or times of day."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from processing.names import fold, words
from processing.readers.clocks import Clock, Times
from processing.readers.table import TextTable
from processing.readers.table_numbers import EITHER, is_missing, parse_numbers
from processing.readers.table_shape import column_key
from processing.readers.units import SECONDS_PER, time_unit
from processing.signals import Floats

DAY_S = 86_400
_UNIX_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103
_SERIAL_RANGE_DAYS = (32_874, 73_051)  # a spreadsheet's 1990 to 2100
_SERIAL_OF_1970 = 25_569
_TIME_WORDS = {"time", "times", "timestamp", "timestamps", "datetime", "elapsed", "zeit", "unix"}
_TIME_NAMES = {"t", "ts", "daqtime", "jstime", "clock", "date", "epoch", "utc", "tiempo", "temps"}
_NOT_SAMPLE_TIMES = {"reaction", "response", "rise", "recovery", "zone", "duration"}
_UNIT_OF_NAME = {"daqtime": "ms", "jstime": "ms"}

_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y")
_NAMED_MONTHS = ("%d %B %Y", "%d-%B-%Y", "%B %d %Y", "%d-%B-%y")


def is_time_name(name: str) -> bool:
    spoken = set(words(name))
    named = bool(spoken & _TIME_WORDS) or column_key(name) in _TIME_NAMES or bool(time_unit(name))
    return named and not spoken & _NOT_SAMPLE_TIMES


def stated_unit(table: TextTable, column: str) -> str | None:
    """The unit of time that the header or the units row gives."""
    return (
        time_unit(table.unit(column))
        or _UNIT_OF_NAME.get(fold(column))
        or next(filter(None, map(time_unit, words(column))), None)
    )


def unix_unit(value: float) -> str | None:
    """The unit in which this number would be a date of our era."""
    low, high = _UNIX_RANGE_S
    return next((u for u in ("s", "ms", "µs", "ns") if low < value * SECONDS_PER[u] < high), None)


def from_serial_dates(days: Floats) -> Times | None:
    """A spreadsheet's day numbers as wall-clock times, if they are in its range."""
    low, high = _SERIAL_RANGE_DAYS
    if not low < np.nanmin(days) <= np.nanmax(days) < high:
        return None
    return Times(np.round((days - _SERIAL_OF_1970) * DAY_S, 3), Clock.WALL)


def from_numbers(values: Floats, unit: str | None) -> Times:
    """Unix time by its size; otherwise elapsed time, in seconds if no unit is given."""
    known = values[:1000][np.isfinite(values[:1000])]
    as_unix = unix_unit(float(known[0])) if len(known) else None
    unit = unit or as_unix or "s"
    per_second = 1 / SECONDS_PER[unit]
    # Dividing by a whole number keeps 50 ms at exactly 0.05 s.
    seconds = values if unit == "s" else values / (round(per_second) or per_second)
    return Times(seconds, Clock.UTC if unit == as_unix else Clock.ELAPSED)


def parse_times(table: TextTable, column: str, unit: str | None = None) -> Times:
    """Numbers with no unit given, stated or evident are taken as seconds."""
    cells = table.frame[column]
    if cells.dtype == pl.String and (times := _standard(cells)):
        return _on_their_dates(table, column, times) if times.clock is Clock.TIME_OF_DAY else times
    if (
        cells.dtype != pl.String
        or not cells.str.contains(r"\d:\d|^\d+[-/.](\d\d?|\pL{3,})[-/.]\d+$").any()
    ):
        return from_numbers(table.numbers(column), unit or stated_unit(table, column))
    cells = cells.set(is_missing(cells), None)
    # Workbooks and pandas give a time with no date as one on their day zero.
    cells = cells.str.normalize("NFKC").str.replace(r"^(1899-12-3[01]|190[04]-01-01|0 days) ", "")
    if cells.drop_nulls().head(1).str.contains(r"^\d+:\d").all():
        times = Times(_times_of_day(cells), Clock.TIME_OF_DAY)
    else:
        times = _dates(table, column, _one_spelling(cells))
    unread = np.flatnonzero(np.isnan(times.seconds) & cells.is_not_null().to_numpy())
    if len(unread):
        raise table.error(
            unread[0],
            column,
            f"“{cells[int(unread[0])][:60]}” is not a time, or is not written like the others. "
            "Write them all as seconds, or like 2024-03-01 14:05:00.",
        )
    return _on_their_dates(table, column, times) if times.clock is Clock.TIME_OF_DAY else times


def refuse_thousands_marks(
    table: TextTable, columns: Iterable[str | None], unit: str | None = None
) -> None:
    """In milliseconds, “6.000” is likelier 6 s than 6 ms, so only these columns can settle it."""
    if in_ms := [name for name in columns if name and (stated_unit(table, name) or unit) == "ms"]:
        cells = pl.concat([table.frame[name].cast(pl.String) for name in in_ms])
        marked = cells.str.contains(r"^\d+[.,]\d{3}$")
        if marked.any() and (doubtful := marked & parse_numbers(cells, EITHER)[1]).any():
            column, row = divmod(doubtful.arg_true()[0], len(table))
            raise table.not_a_number(row, in_ms[column])


def parse_sitting_times(table: TextTable, column: str, unit: str | None = None) -> Times:
    """For times within one sitting, which a spreadsheet may have turned into day numbers."""
    times = parse_times(table, column, unit)
    known = times.seconds[~np.isnan(times.seconds)]
    bare = times.clock is Clock.ELAPSED and not (unit or stated_unit(table, column))
    # As seconds, these would all fall within one, nine hours or more into the sitting.
    if bare and len(known) and 0 < np.ptp(known) < 1:
        return from_serial_dates(times.seconds) or times
    return times


def _standard(cells: pl.Series) -> Times | None:
    """The quick way, for a column that is all in one ISO 8601 spelling."""
    first = cells.first() or ""
    if re.fullmatch(r"\d\d:\d\d:[\d.]+", str(first)):
        nanoseconds = cells.str.to_time("%H:%M:%S%.f", strict=False, cache=False).cast(pl.Int64)
        return (
            None
            if nanoseconds.has_nulls()
            else Times(nanoseconds.to_numpy() / 1e9, Clock.TIME_OF_DAY)
        )
    if found := re.fullmatch(r"20\d\d-\d\d-\d\d([T ])\d\d:\d\d:[\d.]+(Z?)", str(first)):
        seconds = _read(cells, f"%Y-%m-%d{found[1]}%H:%M:%S%.f{found[2]}")
        if not np.isnan(seconds).any():
            return Times(seconds, Clock.UTC if found[2] else Clock.WALL)
    return None


def _one_spelling(cells: pl.Series) -> pl.Series:
    return (
        cells.str.replace(r"(\d)(T|,? +)(\d\d?:)", "${1} ${3}")
        .str.replace(r"(:\d\d:\d\d)[,:](\d)", "${1}.${2}")
        .str.replace(r"(?i) ?(Z|UTC|GMT)$", "+00:00")
        .str.replace(r"(?i)(:[\d.]+) ?(?:UTC|GMT)?([-+]\d\d)", "${1}${2}")
        .str.replace(",", "")
    )


def _times_of_day(cells: pl.Series) -> Floats:
    """h:mm:ss, or m:ss with two parts; h:mm where AM or PM follows."""
    pattern = r"(?i)^(\d+):([0-5]?\d)(?::([0-5]?\d))?(?:[.,:](\d+))? ?(?:([ap])\.?m\.?)?$"
    parts = cells.str.extract_groups(pattern).struct.unnest()
    first, second, third = (parts[n].cast(pl.Float64).to_numpy() for n in "123")
    fraction = ("0." + parts["4"].fill_null("0")).cast(pl.Float64).to_numpy()
    half = parts["5"].str.to_lowercase().fill_null("").to_numpy()
    hours = np.where(half == "", first, first % 12 + 12 * (half == "p"))
    with_hours = hours * 3600 + second * 60 + np.nan_to_num(third)
    return np.where(np.isnan(third) & (half == ""), first * 60 + second, with_hours) + fraction


def _on_their_dates(table: TextTable, column: str, times: Times) -> Times:
    date_column = table.find("date")
    if date_column is None or date_column == column:
        return times
    days = table.frame[date_column].cast(pl.String)
    serial = days.cast(pl.Float64, strict=False) - _SERIAL_OF_1970
    if not serial.has_nulls():
        days = serial.cast(pl.Int32, strict=False).clip(0, 10**5).cast(pl.Date).cast(pl.String)
    clock = table.frame[column].str.replace(r"^\d{4}-\d\d-\d\d ", "")
    moments = days.str.replace(r"[ T]00:00:00$", "") + " " + clock
    dated = _dates(table, column, _one_spelling(moments))
    return dated if np.isnan(dated.seconds).sum() == np.isnan(times.seconds).sum() else times


def _dates(table: TextTable, column: str, cells: pl.Series) -> Times:
    zoned = cells.drop_nulls().head(1).str.contains(r":[\d.]+[-+]\d\d").all()
    clock = Clock.UTC if zoned else Clock.WALL
    day_first = _parse(cells, (*_DATES, *_DAY_FIRST, *_NAMED_MONTHS), zoned)
    if not cells.str.contains(r"^\d\d?[-/]\d\d?[-/]").any():
        return Times(day_first, clock)
    month_first = _parse(cells, (*_DATES, *_MONTH_FIRST), zoned)
    readings = sorted([day_first, month_first], key=lambda seconds: np.isnan(seconds).sum())
    if np.isnan(readings[0]).sum() < np.isnan(readings[1]).sum():
        return Times(readings[0], clock)
    differing = np.flatnonzero(np.abs(day_first - month_first) > 0)
    if not len(differing):
        return Times(day_first, clock)
    doubt = table.error(
        differing[0],
        column,
        f"“{cells[int(differing[0])]}” could have the day or the month first. Write dates with "
        "the year first, like 2024-03-01.",
    )
    return Times(min(readings, key=lambda s: np.nanmax(s) - np.nanmin(s)), clock, str(doubt))


def _parse(cells: pl.Series, dates: tuple[str, ...], zoned: bool) -> Floats:
    """Tries every spelling on one cell, and only the one that fits on all the others."""
    spellings = [f"{d} {clock}{'%#z' if zoned else ''}" for clock in _CLOCKS for d in dates]
    seconds = np.full(len(cells), np.nan)
    waiting = np.flatnonzero(cells.is_not_null().to_numpy())
    while len(waiting):
        fitting = next((s for s in spellings if _read(cells[waiting[:1]], s)[0] >= 0), None)
        if fitting is None:
            break
        seconds[waiting] = _read(cells[waiting], fitting)
        waiting = waiting[np.isnan(seconds[waiting])]
    return seconds


def _read(cells: pl.Series, spelling: str) -> Floats:
    moments = cells.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    seconds = moments.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6
    # A year of two digits also fits a spelling that wants four.
    return np.where((seconds >= 0) & (seconds < _UNIX_RANGE_S[1]), seconds, np.nan)
