"""Shimmer's Consensys exports: columns named `<device>_<signal>_<CAL or UNCAL>`, over units."""

import re

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import first_lines, load_export, timing, without
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.times import parse_times

_TIME = re.compile(r"([^,;\t\"|]*?_)(?:System_)?Timestamp\w*_CAL", re.IGNORECASE)
# The barometer's own temperature, and the state of the ECG chip, are not the wearer's.
_HOUSEKEEPING = re.compile(r"BMP\d|Status", re.IGNORECASE)


def read(source: SourceFile) -> Recording:
    expected = [found[0] for found in _TIME.finditer("\t".join(first_lines(source.path)))]
    table = load_export(source.path, expected)
    clocks = [found for name in table.names if (found := _TIME.fullmatch(name))]
    if not clocks:
        raise InputError(
            f"{source.path.name} has no column of Shimmer timestamps. Check that its “sep=” line "
            "names the separator that the rows use."
        )
    clock = max(clocks, key=lambda found: ("unix" in found[0].lower(), "sync" in found[0].lower()))
    stamps = parse_times(table, clock[0], source.options.time_unit or "ms")
    timed = ~np.isnan(stamps.seconds)
    table, seconds = table[timed], stamps.seconds[timed]
    times = timing(seconds - seconds[0])

    channels, notes = [], list[str]()
    for column in table.shape.numeric:
        name = re.sub(r"(?i)_CAL$", "", column.removeprefix(clock[1]))
        twin = table.find(re.sub("(?i)resistance", "Conductance", column))
        if "timestamp" in name.lower() or (twin != column and twin):
            continue
        unit, values = table.unit(column), table.numbers(column)
        kind = guess_kind(re.sub(r"(?i)to_?HR", " HR", name), unit)
        if _HOUSEKEEPING.search(name) or (kind.unit and re.search("(?i)_(UNCAL|RAW)$", name)):
            kind = Kind.OTHER
        if kind in (Kind.HEART_RATE, Kind.BEAT_INTERVAL):
            values = without(values, values <= 0, f"values of “{name}” that are not above 0", notes)
        channels.append(Channel(name, kind, unit, values, *times))
    return Recording(
        "Shimmer", tuple(channels), (), stamps.moment(seconds[0]), tuple(notes), clock[0]
    )
