"""When each row of a recording's table was sampled."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from processing.arrays import chunks, release
from processing.errors import InputError
from processing.kinds import Kind
from processing.readers import times
from processing.readers.clocks import Clock, Times
from processing.readers.packets import unbunched
from processing.readers.recording import Channel, ReadOptions
from processing.readers.regularise import even_rate, usual_rate
from processing.readers.table import TextTable
from processing.readers.units import SECONDS_PER, split_unit
from processing.signals import Floats

UNNAMED_FIRST = ("column 1", "Unnamed: 0")  # where pandas and R write their index
_WAVEFORMS = {Kind.ECG, Kind.PPG, Kind.EMG, Kind.EEG, Kind.EOG}
_SLOW = {Kind.HEART_RATE, Kind.BEAT_INTERVAL, Kind.TEMPERATURE}
_STATED_RATE = re.compile(
    r"(?:sampl\w*[ _]?(?:rate|freq\w*)|\bfs|\bsrate)[\W_]*(?:(?:in )?(k?)hz\W*|samples/s\w*\W*)?"
    r"(\d+(?:[.,]\d+)?(?:e\+?\d+)?) ?(k?)",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Timing:
    rate_hz: float | None
    times_s: Floats | None = None  # from the first row; None where the rate gives them
    started_at: datetime | None = None
    first_s: float = 0.0  # what the time column reads on the first row
    notes: tuple[str, ...] = ()


def find_time_column(head: TextTable) -> str | None:
    """The column of times: one named so, or failing that one that can hold nothing else."""
    named = [n for n in head.names if times.is_time_name(split_unit(n)[0])]
    moments = [
        name
        for name in head.shape.textual
        if head.frame[name].drop_nulls().head(1).str.contains(r"\d:\d\d[:.,]\d").any()
    ]
    usable = [n for n in named if n in moments or n in head.shape.numeric] or moments
    if not usable and head.names[0] in UNNAMED_FIRST and len(head.names) > 1:
        first = head.numbers_and_faults(head.names[0])[0]
        steps = np.diff(first)
        rising = len(first) >= 10 and (steps >= 0).all() and (steps > 0).mean() > 0.6
        if rising and (times.unix_unit(first[0]) or (first[0] < 1 and (first % 1).any())):
            return head.names[0]
    # Of several, the one that changes most often is the finest.
    return max(usable, key=lambda name: head.frame[name].n_unique(), default=None)


def stated_rate(head: TextTable) -> float | None:
    for row in head.shape.preamble:
        # In “1,000 Hz” the comma sets off thousands, and may have been taken for the separator.
        line = re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", " ".join(row))
        if found := _STATED_RATE.search(line):
            return float(found[2].replace(",", ".")) * (1000 if found[1] or found[3] else 1) or None
    return None


def plausible_unit(values: Floats, low_hz: float, high_hz: float) -> str | None:
    """The one unit in which bare numbers give a rate within these bounds."""
    per_unit = usual_rate(values[:10_000])
    if per_unit is None:
        return "s"
    fitting = [u for u in ("s", "ms", "µs") if low_hz <= per_unit / SECONDS_PER[u] <= high_hz]
    counts_rows = per_unit == 1 and float(values[0]).is_integer()
    if not fitting or (counts_rows and fitting != ["s"]):
        return None
    return None if fitting[:2] == ["s", "ms"] and per_unit <= 1 else fitting[0]


def timing_of(
    head: TextTable, column: str, stamps: Times, options: ReadOptions, kinds: Collection[Kind]
) -> Timing:
    """`stamps` holds the column's bare numbers, or its clock readings in seconds."""
    notes = [stamps.doubt] if stamps.doubt else []
    declared_hz = options.rate_hz or stated_rate(head)
    unit: str | None = "s"
    if stamps.clock is Clock.ELAPSED:
        unit = options.time_unit or times.stated_unit(head, column)
        unit = unit or times.unix_unit(stamps.seconds[0])
        if unit is None and (serial := _serial_dates(stamps.seconds)):
            stamps, unit = serial, "s"
        elif unit is None:
            unit = plausible_unit(stamps.seconds, *_rate_bounds(kinds, declared_hz))
            if unit is None:
                note = f"“{column}” has no unit, and its values could be in more than one."
                return Timing(declared_hz, notes=() if declared_hz else (note,))
            if unit != "s":
                notes.append(f"“{column}” has no unit. Only {unit} gives a likely rate.")
    first = stamps.seconds[:1]
    origin = times.from_numbers(first, unit) if stamps.clock is Clock.ELAPSED else stamps
    unit_s = SECONDS_PER[unit or "s"]
    rate_hz, times_s = even_rate(stamps.seconds, unit_s), None
    if rate_hz is None:
        rate_hz, times_s = rate_and_times(_from_first(head, column, stamps, unit_s), notes)
    release(stamps.seconds)
    rate_hz = rate_hz or declared_hz
    if declared_hz and rate_hz and abs(drift := rate_hz / declared_hz - 1) > 1e-6:
        apart = f"{drift * 1e6:+.0f} ppm" if abs(drift) < 0.01 else f"{drift:+.0%}"
        notes.append(
            f"The timestamps give {rate_hz:.8g} Hz, {apart} from the stated {declared_hz:g} Hz. "
            "The timestamps were followed."
        )
    started_at = None if stamps.doubt else origin.moment(origin.seconds[0])
    return Timing(rate_hz, times_s, started_at, float(origin.seconds[0]), tuple(notes))


def _from_first(head: TextTable, column: str, stamps: Times, unit_s: float) -> Floats:
    seconds = stamps.seconds - stamps.seconds[0]
    seconds /= 1 / unit_s
    if stamps.clock is Clock.TIME_OF_DAY:
        seconds[1:] += np.cumsum(np.diff(seconds) < -0.9 * times.DAY_S) * times.DAY_S
    if len(seconds) > 2 and seconds[-1] < 0 and (np.diff(seconds) <= 0).all():
        raise InputError(
            f"{head.file_name}: the times in “{column}” run backwards. Sort the rows from "
            "earliest to latest."
        )
    return seconds


def rate_and_times(
    seconds: Floats, notes: list[str] | None = None
) -> tuple[float | None, Floats | None]:
    """A channel's `rate_hz` and `times_s` for timestamps that count from the first sample."""
    if rate_hz := even_rate(seconds):
        return rate_hz, None
    if (even := unbunched(seconds)) is not None:
        if notes is not None:
            notes.append("The timestamps come in bunches, so the samples were spaced evenly.")
        if rate_hz := even_rate(seconds := even):
            return rate_hz, None
    return usual_rate(seconds), seconds if seconds.any() else None


def at_its_own_rate(channel: Channel, known: int | None = None) -> Channel:
    """A slower sensor in the same table fills only some rows: `known` of them."""
    values = channel.values
    known = int(np.count_nonzero(~np.isnan(values))) if known is None else known
    if not channel.rate_hz or not 1 < known <= 0.6 * len(values):
        return channel
    rows = np.flatnonzero(np.concatenate([~np.isnan(part) for part in chunks(values)]))
    at = (
        channel.start_s + rows / channel.rate_hz
        if channel.times_s is None
        else channel.times_s[rows]
    )
    return replace(channel, values=values[rows], rate_hz=usual_rate(at), times_s=at)


def _serial_dates(values: Floats) -> Times | None:
    too_fast_for_seconds = len(values) > 1 and (values[-1] - values[0]) / len(values) < 5e-5
    return times.from_serial_dates(values) if too_fast_for_seconds else None


def _rate_bounds(kinds: Collection[Kind], declared_hz: float | None) -> tuple[float, float]:
    if declared_hz:
        return declared_hz / 2, declared_hz * 2
    if _WAVEFORMS & set(kinds):
        return 10, 9_999
    return (0.015, 15) if set(kinds) <= _SLOW else (0.2, 5_000)


def row_stamps(batch: TextTable, column: str) -> Times:
    if column in batch.shape.numeric or batch.frame[column].dtype != pl.String:
        return Times(batch.numbers(column), Clock.ELAPSED)
    return times.parse_times(batch, column)
