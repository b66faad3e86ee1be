"""The files of a study to be imported, and the checks that every layout gives its recordings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp

from processing.errors import InputError
from processing.readers.archive import list_files, unpack
from processing.readers.recording import Recording
from processing.readers.regularise import check_timing
from processing.signals import Span

ONLY_VISIT = "1"


@dataclass(frozen=True)
class UploadedFolder:
    folder: Path
    files: tuple[Path, ...]
    time_zone: str | None
    name: str = ""  # of the folder or zip, which may be all that says whose the files are
    # For files from zips within a folder: where they would lie if those were unpacked in place.
    unzipped: Mapping[Path, Path] = field(default_factory=dict)

    def seen_at(self, file: Path) -> Path:
        return self.unzipped.get(file, file)

    @property
    def seen_files(self) -> list[Path]:
        return list(map(self.seen_at, self.files))

    def place_of(self, file: Path) -> str:
        return Path(self.name, self.seen_at(file).relative_to(self.folder)).as_posix()

    def below(self, folder: Path, *names: str) -> list[Path]:
        """The files at any depth under `folder/name`, for these names in any letter case."""
        depth = len(folder.parts)
        return [
            file
            for file in self.files
            if len(file.parts) > depth + 1
            and file.parts[depth].casefold() in names
            and file.parts[:depth] == folder.parts
        ]


def open_upload(path: Path, scratch: Path, time_zone: str | None) -> UploadedFolder:
    from processing.readers.devices.empatica_e4 import is_e4_zip

    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    folder, name = path.resolve(), path.resolve().name if path.is_dir() else path.stem
    if path.is_file():
        folder = scratch.resolve() / "unpacked"
        unpack(path, folder, keep_packed=is_e4_zip)
    files, unzipped = list[Path](), dict[Path, Path]()
    for file in list_files(folder):
        inside = [file]
        with suppress(InputError):  # it stays, to be reported as broken
            if target := unpacked_aside(file, scratch):
                inside = list_files(target)
                unzipped |= {f: file.with_suffix("") / f.relative_to(target) for f in inside}
        files += inside
    return UploadedFolder(folder, tuple(files), time_zone, name, unzipped)


def unpacked_aside(file: Path, scratch: Path) -> Path | None:
    """A new folder with what a zip holds. None for any other file, and for a device's own zip."""
    from processing.readers.devices.empatica_e4 import is_e4_zip

    if file.suffix.lower() != ".zip" or is_e4_zip(file):
        return None
    unpack(file, target := Path(mkdtemp(dir=scratch), "unzipped").resolve(), keep_packed=is_e4_zip)
    return target


@contextmanager
def noting_failure(name: str, notes: list[str]) -> Iterator[None]:
    """Turns one bad file into a note, so that the rest still come in."""
    try:
        yield
    except InputError as error:
        notes.append(f"{name} was skipped. {error}")


def with_usable_channels(recording: Recording, about_rates: str = "") -> Recording:
    """Leaves out channels whose timing cannot be followed, and refuses if that is all of them."""
    usable, problems = [], []
    for channel in recording.channels:
        try:
            check_timing(channel)
            usable.append(channel)
        except InputError as error:
            problems.append(str(error))
    if problems and not usable:
        untimed = about_rates and recording.channels[0].rate_hz is None
        raise InputError(" ".join([problems[0], *recording.notes, *[about_rates] * bool(untimed)]))
    return replace(recording, channels=tuple(usable), notes=(*recording.notes, *problems))


def span_of(recording: Recording) -> Span:
    edges = []
    for channel in recording.channels:
        if channel.times_s is not None and len(channel.times_s):
            edges += [float(channel.times_s[0]), float(channel.times_s[-1])]
        elif channel.rate_hz:
            edges += [channel.start_s, channel.start_s + len(channel.values) / channel.rate_hz]
    edges = edges or [event.time_s for event in recording.events]
    return min(edges, default=0.0), max(edges, default=0.0)
