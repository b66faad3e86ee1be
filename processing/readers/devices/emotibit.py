"""EmotiBit recordings, as its DataParser splits them: `<recording>_<tag>.csv` for each stream."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import fold
from processing.readers.devices.columns import first_lines, load_export, timing
from processing.readers.recording import Channel, Recording
from processing.readers.source import FileGroup, SourceFile
from processing.readers.text import read_text
from processing.readers.times import unix_unit
from processing.signals import Event

_STREAMS = {
    "EA": ("EDA", Kind.EDA, "µS"),
    "PG": ("PPG green", Kind.PPG, ""),
    "PI": ("PPG infrared", Kind.PPG, ""),
    "PR": ("PPG red", Kind.PPG, ""),
    "T0": ("Temperature 0", Kind.TEMPERATURE, "°C"),
    "T1": ("Temperature", Kind.TEMPERATURE, "°C"),
    "TH": ("Thermopile", Kind.TEMPERATURE, "°C"),
    "HR": ("HR", Kind.HEART_RATE, "bpm"),
    "BI": ("IBI", Kind.BEAT_INTERVAL, "ms"),
    **{f"A{axis}": (f"ACC {axis.lower()}", Kind.ACCELERATION, "g") for axis in "XYZ"},
    **{f"G{axis}": (f"Gyroscope {axis.lower()}", Kind.OTHER, "deg/s") for axis in "XYZ"},
    **{f"M{axis}": (f"Magnetometer {axis.lower()}", Kind.OTHER, "") for axis in "XYZ"},
    "EL": ("Electrodermal level", Kind.OTHER, ""),
    "ER": ("Electrodermal response", Kind.OTHER, ""),
    "SF": ("SCR frequency", Kind.OTHER, ""),
    "H0": ("Humidity", Kind.OTHER, "%"),
}
_MARKERS = ("UN", "LM")  # the user's notes, and markers from Lab Streaming Layer
_EXPECTED = ("EmotiBitTimestamp", "TypeTag")


def gather(paths: Sequence[Path], strays: Sequence[Path]) -> list[FileGroup]:
    """The files of one recording, with the raw file and the settings that they came from."""
    recordings = defaultdict(list)
    for path in paths:
        recordings[path.with_name(path.stem.rpartition("_")[0] or path.stem)].append(path)
    groups = []
    for stem, files in recordings.items():
        entry, *others = sorted(files, key=lambda path: path.stem[-2:] != "EA")
        own = (f"{stem.name}.csv", f"{stem.name}_info.json")
        others += [path for path in strays if path.parent == stem.parent and path.name in own]
        groups.append(FileGroup(entry, tuple(others), f"EmotiBit ({stem.name})" if others else ""))
    return groups


def read(source: SourceFile) -> Recording:
    streams, marks, dated = [], [], []
    for path in (source.path, *source.companions):
        tag = _tag(path)
        if tag in _MARKERS:
            marks += _marks(path)
        elif tag in _STREAMS:
            table = load_export(path, _EXPECTED)
            device_s = table.numbers(table.require("EmotiBitTimestamp")) / 1000
            table, device_s = table[~np.isnan(device_s)], device_s[~np.isnan(device_s)]
            streams.append((_STREAMS[tag], table.numbers(table.require(tag, "Data")), device_s))
            if local := table.find("LocalTimestamp", "EpochTimestamp"):
                dated.append((device_s, table.numbers(local)))
    if not streams and not marks:
        raise InputError(f"{source.path.name} is EmotiBit's bookkeeping, with no samples in it.")

    origin_s = min([times_s[0] for *_, times_s in streams] or [time_s for time_s, _ in marks])
    # The parser fits the computer's clock to the device's, which corrects the device's drift.
    stretch, started_at = 1.0, None
    undated = np.zeros(1), np.zeros(1)
    device_s, local_s = max(dated, key=lambda pair: np.ptp(pair[0]), default=undated)
    if unix_unit(local_s[0]) == "s":
        if (span_s := device_s[-1] - device_s[0]) > 0:
            stretch = float((local_s[-1] - local_s[0]) / span_s)
        started_at = datetime.fromtimestamp(local_s[0] + origin_s - device_s[0], UTC)
    channels = []
    for (name, kind, unit), values, device_s in streams:
        times_s = (device_s - origin_s) * stretch
        times = (None, 0.0, times_s) if kind is Kind.BEAT_INTERVAL else timing(times_s)
        channels.append(Channel(name, kind, unit, values, *times))
    events = tuple(Event((time_s - origin_s) * stretch, label) for time_s, label in marks)
    return Recording("EmotiBit", tuple(channels), events, started_at)


def _tag(path: Path) -> str:
    """Empty for the raw file and the settings. A note's row has more cells than the header."""
    lines = (line.replace('"', "") for line in first_lines(path, 20))
    header = next((line for line in lines if re.search(r"(?i)type.?tag\s*([,;\t|]|$)", line)), "")
    names = map(fold, re.split(r"[,;\t|]", header))
    known = (*_STREAMS, *_MARKERS)
    tags = [name.upper() for name in names if name.upper() in known]
    return tags[0] if tags else path.stem[-2:] if header and path.stem[-2:] in known else ""


def _marks(path: Path) -> list[tuple[float, str]]:
    """A note's payload is its time and its text; a marker's has its data after `LD`."""
    header, *rows = (line.strip().split(",") for line in read_text(path).splitlines())
    clock, marks = header.index("EmotiBitTimestamp"), []
    for row in (row for row in rows if len(row) >= len(header)):
        payload = row[len(header) - 1 :]
        said = payload[payload.index("LD") + 1 :] if "LD" in payload else payload[1:] or payload
        marks.append((float(row[clock]) / 1000, ",".join(said)))
    return marks
