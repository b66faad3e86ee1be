"""Zips among an upload's files."""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from processing.errors import InputError
from processing.readers.archive import list_files, unpack
from processing.readers.devices.empatica_e4 import is_e4_zip


def unpack_archives(folder: Path, scratch: Path) -> dict[Path, str]:
    """Puts a folder in the place of each zip. Returns why, for each that had to stay."""
    refused = {}
    for path in list_files(folder):
        if path.suffix.lower() != ".zip" or (zipfile.is_zipfile(path) and is_e4_zip(path)):
            continue
        with TemporaryDirectory(dir=scratch) as temporary:
            try:
                unpack(path, unpacked := Path(temporary, "unpacked"), keep_packed=is_e4_zip)
            except InputError as error:
                refused[path] = str(error)
                continue
            beside = path.with_suffix("")
            # Out of scratch space before the zip goes, or a crash in between would lose both.
            unpacked = unpacked.rename(path.with_name(Path(temporary).name))
            path.unlink()
            unpacked.rename(path if beside.exists() else beside)
    return refused
