"""The OpenBCI GUI's raw text files. Older ones have no row of column names."""

import re

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import (
    first_lines,
    load_export,
    load_headerless,
    sample_numbers,
    timing,
)
from processing.readers.devices.digital import pulses
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table import TextTable
from processing.readers.times import Clock, from_numbers
from processing.signals import Floats

_UNIX_MS = r"\d{13}(\.\d*)?|\d\.\d+E12"
_COLUMNS = {
    "exg": (Kind.EEG, "µV"),
    "accel": (Kind.ACCELERATION, "g"),
    "analog": (Kind.OTHER, ""),
    "digital": (Kind.TRIGGER, ""),
    "marker": (Kind.TRIGGER, ""),
}


def read(source: SourceFile) -> Recording:
    lines = first_lines(source.path)
    head = "\n".join(lines)
    stated = re.search(r"Sample Rate = (\d+(?:\.\d+)?)", head, re.IGNORECASE)
    rate_hz = float(stated[1]) if stated else source.options.rate_hz
    if not rate_hz:
        raise InputError(f"{source.path.name} does not state its sampling rate. Give the rate.")
    if re.search(r"(?i)Sample Index", head):
        table = load_export(source.path, ["Sample Index", "Timestamp"])
    else:
        table = _load_unnamed(source, lines)

    notes = ["The EXG channels are taken as EEG. Correct the kind of any that is ECG or EMG."]
    places = sample_numbers(table.numbers(table.require("Sample Index")), notes)
    times, started_at = timing(places / rate_hz), None
    if column := next((name for name in table.names if name.lower() == "timestamp"), None):
        stamps = from_numbers(table.numbers(column), None)
        if stamps.clock is Clock.UTC and not np.isnan(stamps.seconds).any():
            started_at = stamps.moment(stamps.seconds[0])
            times = timing(
                _on_the_clock(places / rate_hz, stamps.seconds - stamps.seconds[0], notes)
            )

    channels = []
    for name in table.names:
        if described := _COLUMNS.get(name.split()[0].lower()):
            (kind, unit), values = described, table.numbers(name)
            # Unused inputs are written as zeros.
            if kind is Kind.EEG or np.nan_to_num(values).any():
                channels.append(Channel(name, kind, unit, values, *times))
    events = tuple(e for c in channels if c.name.lower().startswith("marker") for e in pulses(c))
    return Recording("OpenBCI", tuple(channels), events, started_at, tuple(notes))


def _on_the_clock(counted_s: Floats, arrived_s: Floats, notes: list[str]) -> Floats:
    """Samples arrive in bursts, so their timestamps are trusted only for drift and long breaks."""
    if len(counted_s) < 3 or not arrived_s.any():
        return counted_s
    slope, intercept = np.polyfit(counted_s, arrived_s, 1)
    interrupted = np.abs(arrived_s - slope * counted_s - intercept).max() > 1
    if interrupted or abs(slope - 1) * counted_s[-1] > 1 + 0.02 * counted_s[-1]:
        notes.append("The timestamps do not keep to the stated rate, and were followed.")
        return arrived_s
    if counted_s[-1] < 60:
        return counted_s
    notes.append(
        f"The timestamps put the rate {(1 / slope - 1) * 1e6:+.0f} ppm from the stated one."
    )
    return counted_s * slope


def _load_unnamed(source: SourceFile, lines: list[str]) -> TextTable:
    """A counter, the EXG channels, three more values, then perhaps others and times."""
    # Some files of version 5 have a row of zeros where the names belong.
    rows = (n for n, line in enumerate(lines) if re.match(r"\s*\d.*[1-9]", line))
    if (skip := next(rows, None)) is None:
        raise InputError(f"{source.path.name} has a header but no rows. Export it again.")
    cells = lines[skip].split(",")
    times = {n: "Clock" for n, cell in enumerate(cells) if ":" in cell}
    times |= {
        n: "Timestamp" for n, cell in enumerate(cells) if re.fullmatch(_UNIX_MS, cell.strip())
    }
    clock = min(times, default=len(cells))
    stated = re.search(r"Number of channels = (\d+)", "\n".join(lines))
    count = int(stated[1]) if stated else max(n for n in (1, 4, 8, 16) if n < clock)
    others = clock - count - 1
    moves = others > 3 or (others == 3 and "Accel" in "".join(lines[:skip]))
    names = ["Sample Index", *(f"EXG Channel {n}" for n in range(count))]
    names += [f"Accel Channel {n}" for n in range(3 * moves)]
    names += [f"Analog Channel {n}" for n in range(others - 3 * moves)]
    names += [times.get(n, f"Other {n}") for n in range(clock, len(cells))]
    return load_headerless(source.path, names, skip, ["Clock"], separator=",", decimal_mark=".")
