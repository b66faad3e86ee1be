"""Columns gathered batch by batch: in memory while they are small, then in scratch files."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from processing.signals import Floats

HELD_BYTES = 160_000_000


class ColumnStore:
    def __init__(self, scratch: Path | None) -> None:
        self._scratch = scratch
        self._held: dict[str, list[Floats]] = defaultdict(list)
        self._held_bytes = 0
        self._files: dict[str, Path] = {}

    def append(self, name: str, values: Floats) -> None:
        self._held[name].append(values)
        self._held_bytes += values.nbytes
        if self._scratch and (self._files or self._held_bytes > HELD_BYTES):
            self._spill()

    def take(self, name: str) -> Floats:
        """The whole column, once. From a scratch file it is a read-only map."""
        parts = self._held.pop(name)
        if name not in self._files:
            return parts[0] if len(parts) == 1 else np.concatenate(parts)
        return np.asarray(np.memmap(self._files[name], parts[0].dtype, mode="r"))

    def _spill(self) -> None:
        for name, parts in self._held.items():
            if not any(map(len, parts)):
                continue
            if name not in self._files:
                self._files[name] = Path(tempfile.mkdtemp(dir=self._scratch), "column")
            with self._files[name].open("ab") as file:
                file.writelines(np.ascontiguousarray(part).data for part in parts)
            parts[:] = [np.empty(0, parts[0].dtype)]
