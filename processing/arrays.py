"""The file that holds one channel: its samples, then ever coarser minima and maxima for charts.

Layout, little-endian: the magic bytes, a format version, the sample count; float32 samples;
for each level, float32 (minimum, maximum) pairs over `FAN_IN` entries of the level below.
"""

import math
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.signals import Floats

FORMAT_VERSION = 1
FAN_IN = 64
_MAGIC = b"VALABARR"
_HEADER = struct.Struct("<8sQQ")
_SAMPLE = np.dtype("<f4")
_CHUNK = FAN_IN * 16_384


def chunks(values: Floats) -> Iterator[Floats]:
    """The values in order. Of a mapped file, only the current chunk is held in memory."""
    for first in range(0, len(values), _CHUNK):
        yield values[first : first + _CHUNK]
        release(values)


def release(values: Floats) -> None:
    """Gives back the pages of a read-only mapped file. They are read again if needed."""
    owner: object = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise") and memoryview(owner).readonly:
        owner.madvise(mmap.MADV_DONTNEED)


def write_array(values: Floats, path: Path) -> None:
    with path.open("wb") as file:
        file.write(_HEADER.pack(_MAGIC, FORMAT_VERSION, len(values)))
        pairs = [np.empty((0, 2), _SAMPLE)]
        for part in chunks(values):
            chunk = np.ascontiguousarray(part, _SAMPLE)
            file.write(chunk.data)
            pairs.append(_extremes(chunk, chunk, FAN_IN))
        level = np.concatenate(pairs)
        while len(level) > 1:
            file.write(level.tobytes())
            level = _extremes(level[:, 0], level[:, 1], FAN_IN)


def open_array(path: Path) -> Floats:
    """The samples, mapped: only what is sliced is read."""
    count, body = _open(path)
    return body[:count]


def envelope(path: Path, first: int, stop: int, points: int) -> tuple[Floats, Floats]:
    """Sample positions and values that draw like samples `first:stop`, in about `points` points.

    The cost depends on `points` alone, not on the span or the recording's length.
    """
    count, body = _open(path)
    first, stop = max(first, 0), max(min(stop, count), 0)
    if stop - first <= points:
        return np.arange(first, stop, dtype=float), np.array(body[first:stop])

    samples_per_pair = (stop - first) / (points // 2)
    lows = highs = body[:count]
    width, level_start = 1, count
    while width * FAN_IN <= samples_per_pair and len(lows) > FAN_IN:
        entries = math.ceil(len(lows) / FAN_IN)
        level = body[level_start : level_start + 2 * entries]
        lows, highs = level[0::2], level[1::2]
        width, level_start = width * FAN_IN, level_start + 2 * entries
    span = slice(first // width, math.ceil(stop / width))
    group = math.ceil(samples_per_pair / width)
    pairs = _extremes(lows[span], highs[span], group)
    # On a falling flank the maximum comes first, or the line would draw as a saw.
    if len(pairs) > 1:
        falling = np.gradient(pairs.mean(axis=1)) < 0
        pairs[falling] = pairs[falling, ::-1]
    middles = (span.start + (np.arange(len(pairs)) + 0.5) * group) * width
    return np.repeat(middles.clip(first, stop - 1), 2), pairs.ravel()


def _extremes(lows: Floats, highs: Floats, group: int) -> Floats:
    starts = np.arange(0, len(lows), group)
    return np.column_stack([np.fmin.reduceat(lows, starts), np.fmax.reduceat(highs, starts)])


def _open(path: Path) -> tuple[int, Floats]:
    with path.open("rb") as file:
        magic, version, count = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        if magic != _MAGIC or version > FORMAT_VERSION or path.stat().st_size != _size(count):
            raise InputError("A stored channel is damaged, or was written by a newer VA Lab.")
        raw = np.asarray(np.memmap(file, np.uint8, mode="r"))
    return count, raw[_HEADER.size :].view(_SAMPLE)


def _size(count: int) -> int:
    floats, entries = count, count
    while (entries := math.ceil(entries / FAN_IN)) > 1:
        floats += 2 * entries
    return _HEADER.size + floats * _SAMPLE.itemsize
