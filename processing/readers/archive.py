"""Unpacks zip archives within the stated limits, and lists the files of an upload."""

import os
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, cast

from isal import isal_zlib

from processing.errors import BrokenFile, InputError
from processing.readers import limits
from processing.readers.file_names import is_litter, leads_away

ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    cast(type[Exception], isal_zlib.error),
    EOFError,
    NotImplementedError,
    ValueError,
)
FILES_AT_ONCE = 4


@dataclass
class _Tally:
    """What an archive and those inside it add up to."""

    name: str
    packed_bytes: int
    unpacked_bytes: int = 0
    entries: int = 0

    def add(self, entries: list[zipfile.ZipInfo]) -> None:
        self.entries += len(entries)
        _check_count(self.name, self.entries)
        # zipfile never reads past an entry's declared size, so the declarations can be trusted.
        self.unpacked_bytes += sum(entry.file_size for entry in entries)
        limits.check_unpacked_size(self.name, self.packed_bytes, self.unpacked_bytes)


def unpack(path: Path, folder: Path, keep_packed: Callable[[Path], bool] | None = None) -> None:
    """Unpacks into a new folder. A zip inside becomes a folder, unless `keep_packed` claims it.

    An inner zip that is not one at all stays as it is. On failure the folder is removed.
    """
    limits.check_size(path.name, path.stat().st_size)
    folder.mkdir(parents=True)
    try:
        tally = _Tally(path.name, path.stat().st_size)
        waiting = [(path, folder, 1)]
        while waiting:
            archive, target, depth = waiting.pop()
            if depth > limits.MAX_ARCHIVE_NESTING:
                raise InputError(
                    f"{path.name} has archives nested more than {limits.MAX_ARCHIVE_NESTING} "
                    "deep. Unpack the inner ones and zip the folder again."
                )
            for file in _extract(archive, target, tally):
                inner = file.suffix.lower() == ".zip" and zipfile.is_zipfile(file)
                if inner and not (keep_packed and keep_packed(file)):
                    beside = file.with_suffix("")
                    free = file.with_name(f"{file.name} unpacked") if beside.exists() else beside
                    waiting.append((file, free, depth + 1))
            if depth > 1:
                archive.unlink()
    except InputError:
        shutil.rmtree(folder)
        raise


def _extract(path: Path, folder: Path, tally: _Tally) -> list[Path]:
    try:
        with zipfile.ZipFile(path) as archive:
            tally.add(archive.infolist())
            targets = _targets(path.name, archive.infolist(), folder)
            needed = sum(entry.file_size for entry in targets.values())
            if needed > shutil.disk_usage(folder.parent).free:
                raise InputError(
                    f"{path.name} needs {needed / limits.GIGABYTE:,.1f} GB unpacked, more than "
                    "the disk has free. Free some space and try again."
                )
            with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
                list(pool.map(partial(_copy_out, archive), targets.values(), targets))
    except ZIP_FAULTS as error:
        raise broken_zip(path, str(error)) from error
    except OSError as error:
        raise InputError(
            f"{path.name} could not be unpacked ({error.strerror}). Check that its files have "
            "short, distinct names, and zip the folder again."
        ) from error
    return list(targets)


def _copy_out(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with open_entry(archive, entry) as source, target.open("xb") as copy:
        shutil.copyfileobj(source, copy, 1 << 20)


def open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Inflates with ISA-L, which is faster than zlib. zipfile still checks the size and the CRC."""
    source = archive.open(entry)
    if entry.compress_type == zipfile.ZIP_DEFLATED:
        source._decompressor = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)  # type: ignore[attr-defined]
    return source


def broken_zip(path: Path, detail: str = "its list of files is missing") -> BrokenFile:
    return BrokenFile(
        f"{path.name} is not a zip archive, or is damaged or cut short ({detail}). Copy it or zip "
        "the folder again."
    )


def _targets(
    name: str, entries: Iterable[zipfile.ZipInfo], folder: Path
) -> dict[Path, zipfile.ZipInfo]:
    targets: dict[Path, zipfile.ZipInfo] = {}
    for entry in entries:
        place = PureWindowsPath(unicodedata.normalize("NFC", entry.filename))
        is_folder = entry.filename.endswith(("/", "\\"))
        problem = None
        if leads_away(str(place)):
            problem = "would lie outside the archive's folder"
        elif is_folder or not place.parts or any(map(is_litter, place.parts)):
            continue
        elif stat.S_ISLNK(entry.external_attr >> 16):
            problem = "is a link, not a file"
        elif len(place.parts) > limits.MAX_FOLDER_DEPTH:
            problem = f"lies more than {limits.MAX_FOLDER_DEPTH} folders deep"
        elif folder.joinpath(*place.parts) in targets:
            problem = "appears twice"
        if problem := problem or why_unreadable(entry):
            raise InputError(f"{name}: “{entry.filename[:200]}” {problem}. Zip the folder again.")
        limits.check_size(f"{name}: “{entry.filename[:200]}”", entry.file_size)
        targets[folder.joinpath(*place.parts)] = entry
    return targets


def why_unreadable(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & 1:
        return "has a password"
    # The other methods are inflated by zipfile with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is not compressed in the ordinary way (Deflate)"
    return None


def _check_count(name: str, entries: int) -> None:
    if entries > limits.MAX_ARCHIVE_ENTRIES:
        raise InputError(
            f"{name} holds more than {limits.MAX_ARCHIVE_ENTRIES:,} files and folders. Leave out "
            "those that are not part of the study."
        )


def list_files(folder: Path) -> list[Path]:
    """Every file below a folder, but for what operating systems and editors leave behind."""
    files, entries = [], 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        entries += len(folders) + len(names)
        _check_count(folder.name, entries)
        if len(Path(parent).relative_to(folder).parts) > limits.MAX_FOLDER_DEPTH:
            raise InputError(
                f"{folder.name} has folders more than {limits.MAX_FOLDER_DEPTH} deep. Check for a "
                "link that leads back to its own folder."
            )
        folders[:] = [name for name in folders if not is_litter(name)]
        files += [Path(parent, name) for name in names if not is_litter(name)]
    return sorted(file for file in files if file.is_file())
