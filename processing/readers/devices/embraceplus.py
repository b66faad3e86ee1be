"""Empatica EmbracePlus raw data: Avro files of up to 30 minutes, joined into one recording."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import fastavro
import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import FileGroup, SourceFile
from processing.signals import Event, Floats

_SENSORS = {
    "eda": ("EDA", Kind.EDA, "µS"),
    "bvp": ("BVP", Kind.PPG, "nW"),
    "temperature": ("TEMP", Kind.TEMPERATURE, "°C"),
    "accelerometer": ("ACC", Kind.ACCELERATION, "g"),
    "gyroscope": ("GYRO", Kind.OTHER, "°/s"),
    "steps": ("Steps", Kind.OTHER, ""),
}
_CHUNK_NAME = re.compile(r"(.*)_(\d{10})")  # the wearer's code, then the chunk's Unix start
_NEW_SITTING_S = 2 * 3600


class _Chunk(NamedTuple):
    start_us: int
    rate_hz: float
    values: Floats


def gather(paths: Sequence[Path], strays: Sequence[Path]) -> list[FileGroup]:
    """One wearer's chunks in one folder, split where the watch was off for hours."""
    sittings: list[list[Path]] = []
    last_wearer, last_s = None, 0
    for path in sorted(paths):
        match = _CHUNK_NAME.fullmatch(path.stem)
        wearer, start_s = ((path.parent, match[1]), int(match[2])) if match else (None, 0)
        if wearer is None or wearer != last_wearer or start_s - last_s > _NEW_SITTING_S:
            sittings.append([])
        sittings[-1].append(path)
        last_wearer, last_s = wearer, start_s
    return [FileGroup(first, tuple(rest)) for first, *rest in sittings]


def read(source: SourceFile) -> Recording:
    chunks: dict[tuple[str, Kind, str], dict[int, _Chunk]] = defaultdict(dict)
    tags_us, peaks_ns, wearers = set(), set(), set()
    for path in (source.path, *source.companions):
        for session in _sessions(path):
            raw = session["rawData"]
            wearers.add((session.get("enrollment") or {}).get("participantID"))
            tags_us.update((raw.get("tags") or {}).get("tagsTimeMicros", ()))
            peaks_ns.update((raw.get("systolicPeaks") or {}).get("peaksTimeNanos", ()))
            for identity, chunk in _chunks(session):
                chunks[identity][chunk.start_us] = chunk
    if len(wearers) > 1:
        raise InputError(f"{source.path.name} is grouped with another wearer's files. Part them.")
    if not chunks:
        return Recording("Empatica EmbracePlus", ())

    origin_us = min(min(found) for found in chunks.values())
    channels = [
        _joined(identity, [found[start] for start in sorted(found)], origin_us)
        for identity, found in chunks.items()
    ]
    if len(peaks_ns) > 1:
        peaks_s = (np.array(sorted(peaks_ns)) - origin_us * 1000) / 1e9
        intervals_s = np.diff(peaks_s)
        beat = intervals_s < 3  # anything longer spans a stretch in which no pulse was found
        values, times_s = intervals_s[beat], peaks_s[1:][beat]
        channels.append(Channel("IBI", Kind.BEAT_INTERVAL, "s", values, None, times_s=times_s))
    events = tuple(Event((tag - origin_us) / 1e6, "tag") for tag in tags_us)
    started_at = datetime.fromtimestamp(origin_us / 1e6, UTC)
    return Recording("Empatica EmbracePlus", tuple(channels), events, started_at)


def _sessions(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        for session in fastavro.reader(file):
            if not isinstance(session, dict) or "rawData" not in session:
                raise InputError(f"{path.name} is an Avro file, but not EmbracePlus raw data.")
            yield session


def _chunks(session: Any) -> Iterator[tuple[tuple[str, Kind, str], _Chunk]]:
    version = session["schemaVersion"]["major"], session["schemaVersion"]["minor"]
    for key, (name, kind, unit) in _SENSORS.items():
        sensor = session["rawData"].get(key) or {}
        for field in ("values", "x", "y", "z"):
            if not sensor.get(field) or not sensor["samplingFrequency"]:
                continue
            values, label = np.array(sensor[field], float), name
            if field != "values":
                values, label = values * _step(sensor["imuParams"], version), f"{name} {field}"
            chunk = _Chunk(sensor["timestampStart"], sensor["samplingFrequency"], values)
            yield (label, kind, unit), chunk


def _step(imu: Any, version: tuple[int, int]) -> float:
    if version >= (6, 5):
        return imu["conversionFactor"]
    return (imu["physicalMax"] - imu["physicalMin"]) / (imu["digitalMax"] - imu["digitalMin"])


def _joined(identity: tuple[str, Kind, str], chunks: list[_Chunk], origin_us: int) -> Channel:
    starts_s = [(chunk.start_us - origin_us) / 1e6 for chunk in chunks]
    if len(chunks) == 1:
        return Channel(*identity, chunks[0].values, chunks[0].rate_hz, starts_s[0])
    values = np.concatenate([chunk.values for chunk in chunks])
    rate_hz = len(values) / sum(len(chunk.values) / chunk.rate_hz for chunk in chunks)
    times_s = [
        s + np.arange(len(c.values)) / c.rate_hz for s, c in zip(starts_s, chunks, strict=True)
    ]
    return Channel(*identity, values, rate_hz, times_s=np.concatenate(times_s))
