"""What long computations are lent: a cache, a place to report progress, and a thread budget."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


class Progress:
    """Hears how work is going. This base class says nothing."""

    def advance(self, fraction: float, activity: str) -> None:
        """`fraction` of the whole job, 0 to 1, is done. Cheap enough to call in a loop."""

    def log(self, message: str) -> None:
        """A sentence for the researcher."""

    def point(self, curve: str, value: float) -> None:
        """The next value of a live curve, such as an epoch's loss."""

    def part(self, start: float, end: float) -> "Progress":
        """For a step that counts from 0 to 1 itself and fills this stretch of the job."""
        return _Part(self, start, end)


@dataclass
class _Part(Progress):
    whole: Progress
    start: float
    end: float

    def advance(self, fraction: float, activity: str) -> None:
        self.whole.advance(self.start + fraction * (self.end - self.start), activity)

    def log(self, message: str) -> None:
        self.whole.log(message)

    def point(self, curve: str, value: float) -> None:
        self.whole.point(curve, value)


@dataclass(frozen=True)
class Cache:
    """Label-free work, keyed by content and settings. Without a folder it keeps nothing."""

    folder: Path | None = None
    staging: Path | None = None  # where entries are written first; once it is gone, none is added

    def holds(self, key: tuple[object, ...]) -> bool:
        return self.folder is not None and (self.folder / _file_name(key)).exists()

    def arrays(self, key: tuple[object, ...], compute: Callable[[], Arrays]) -> Arrays:
        """`key` starts with a name and a version, and its repr holds all that the result needs."""
        if self.folder is None:
            return compute()
        path = self.folder / _file_name(key)
        try:
            with np.load(path) as stored:
                os.utime(path)  # eviction goes by last use
                return dict(stored)
        except FileNotFoundError:
            result = compute()
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.staging or self.folder, delete=False) as partial:
            np.savez(partial, allow_pickle=False, **result)
        Path(partial.name).replace(path)
        return result


def _file_name(key: tuple[object, ...]) -> str:
    return f"{hashlib.sha256(repr(key).encode()).hexdigest()}.npz"


@dataclass(frozen=True)
class Workspace:
    cache: Cache = field(default_factory=Cache)
    progress: Progress = field(default_factory=Progress)
    threads: int = 1

    def part(self, start: float, end: float) -> "Workspace":
        return Workspace(self.cache, self.progress.part(start, end), self.threads)

    def shares(self, count: int) -> "list[Workspace]":
        """For steps that each take as long."""
        return [self.part(step / count, (step + 1) / count) for step in range(count)]
