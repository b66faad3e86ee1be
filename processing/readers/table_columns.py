"""Columns gathered batch by batch: in memory while they are small, then in scratch files."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from processing.signals import Floats

HELD_BYTES = 160_000_000


class ColumnStore:
    def __init__(self, scratch: Path | None) -> None:
        self._scratch = scratch
        # A bytearray grows in place, where joining arrays at the end would need twice the memory.
        self._held: dict[str, bytearray] = defaultdict(bytearray)
        self._held_bytes = 0
        self._types: dict[str, DTypeLike] = {}
        self._files: dict[str, Path] = {}

    def append(self, name: str, values: Floats) -> None:
        self._types[name] = values.dtype
        data = np.ascontiguousarray(values).data
        if name in self._files:
            with self._files[name].open("ab") as file:
                file.write(data)
            return
        self._held[name] += data
        self._held_bytes += values.nbytes
        if self._scratch and self._held_bytes > HELD_BYTES and len(values):
            self._files[name] = Path(tempfile.mkdtemp(dir=self._scratch), "column")
            self._files[name].write_bytes(self._held.pop(name))

    def take(self, name: str) -> Floats:
        """The whole column, once. From a scratch file it is a read-only map."""
        if name in self._files:
            return np.asarray(np.memmap(self._files[name], self._types[name], mode="r"))
        return np.frombuffer(self._held.pop(name), self._types[name])
