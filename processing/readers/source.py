"""What a reader is given: the only files that it may open, and the researcher's answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from processing.errors import BrokenFile, InputError
from processing.readers.recording import ReadOptions

Listing = Callable[[Path], Sequence[Path]]  # a folder's files that belong to the upload


@dataclass(frozen=True)
class FileGroup:
    """The files of one recording."""

    entry: Path
    companions: tuple[Path, ...] = ()
    title: str = ""  # where the entry's own name would mislead

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.entry, *self.companions)

    @property
    def name(self) -> str:
        return self.title or self.entry.name


@dataclass(frozen=True)
class SourceFile:
    path: Path
    companions: tuple[Path, ...]
    options: ReadOptions
    scratch: Path | None


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Libraries fail on a damaged file with any exception at all. This names the file instead."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        detail = str(error).replace(str(path.absolute().parent), "").strip()[:200]
        raise BrokenFile(
            f"{path.name} is damaged, cut short, or not the format that its name suggests "
            f"({detail or type(error).__name__}). Copy or export it again."
        ) from error


def named(name: str, files: Iterable[Path]) -> Path | None:
    """The file that a header names. Any folder in the name is ignored, so it cannot lead away."""
    wanted = PureWindowsPath(name.strip()).name
    matches = [file for file in files if file.name.casefold() == wanted.casefold()]
    return min(matches, key=lambda file: file.name != wanted, default=None)
