"""Telling a whole study from loose files, by names alone, so that a page can say it at once."""

import zipfile
from pathlib import Path

from processing.layouts.signs import layout_title
from processing.readers.archive import ZIP_FAULTS
from processing.readers.file_names import is_litter
from studies.archives.bundles import is_manifest


def source_in(folder: Path) -> Path:
    """A zip that came alone, or else the folder."""
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].suffix.lower() == ".zip" else folder


def names_in(source: Path) -> list[str]:
    if source.is_dir():
        return [path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()]
    try:
        with zipfile.ZipFile(source) as archive:
            names = (name.replace("\\", "/") for name in archive.namelist())
            return [name for name in names if not name.endswith("/")]
    except (*ZIP_FAULTS, OSError):
        return []  # unpacking it will say what is wrong


def layout_of(source: Path) -> str | None:
    names = names_in(source)
    if any(map(is_manifest, names)):
        return "a VA Lab archive"
    files = (Path("/", name) for name in names)
    return layout_title([file for file in files if not any(map(is_litter, file.parts))])
