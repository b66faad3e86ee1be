"""Zips among an upload's files."""

from pathlib import Path

from processing.errors import InputError
from processing.layouts.upload import unpacked_aside
from processing.readers.archive import list_files


def unpack_archives(folder: Path, scratch: Path) -> dict[Path, str]:
    """Puts a folder in the place of each zip. Returns why, for each that had to stay."""
    refused = {}
    for path in list_files(folder):
        try:
            unpacked = unpacked_aside(path, scratch)
        except InputError as error:
            refused[path] = str(error)
            continue
        if unpacked:
            beside = path.with_suffix("")
            # Out of scratch space before the zip goes, or a crash in between would lose both.
            unpacked = unpacked.rename(path.with_name(unpacked.parent.name))
            path.unlink()
            unpacked.rename(path if beside.exists() else beside)
    return refused
