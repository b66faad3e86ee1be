"""Where an EDF or BDF file's data records lie, which edfio does not tell."""

from pathlib import Path

import numpy as np


class DataRecords:
    """Offsets are those of the EDF specification's header."""

    def __init__(self, path: Path) -> None:
        self._bytes = np.memmap(path, np.uint8, mode="r")
        self.is_bdf = bool(self._bytes[0] == 0xFF)
        signals = int(self._field(252, 4))
        self._first = 256 * (signals + 1)
        self._labels = [self._field(256 + 16 * n, 16) for n in range(signals)]
        samples = [int(self._field(256 + 216 * signals + 8 * n, 8)) for n in range(signals)]
        self._edges = np.cumsum([0, *samples]) * (3 if self.is_bdf else 2)
        self._count, odd_bytes = divmod(len(self._bytes) - self._first, int(self._edges[-1]))
        # A recorder that is interrupted leaves whole records that its header has yet to count.
        declared = int(self._field(236, 8))
        self.has_surplus = bool(odd_bytes) and 0 < declared <= self._count
        self._count = declared if self.has_surplus else self._count

    def _field(self, offset: int, length: int) -> bytes:
        return self._bytes[offset : offset + length].tobytes().strip()

    def with_header(self) -> memoryview:
        """The file up to the end of its last record."""
        return self._bytes[: self._first + self._count * self._edges[-1]].data

    def onsets_s(self) -> list[float]:
        """In EDF+, each record's first annotation says when the record starts."""
        signal = self._labels.index(b"BDF Annotations" if self.is_bdf else b"EDF Annotations")
        records = np.asarray(self.with_header())[self._first :].reshape(self._count, -1)
        annotations = records[:, self._edges[signal] : self._edges[signal + 1]]
        return [float(row.tobytes().partition(b"\x14")[0]) for row in annotations]
