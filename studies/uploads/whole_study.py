"""Telling a whole study from loose files, by names alone, so that a page can say it at once."""

import re
import zipfile
from pathlib import Path

from studies.archives.bundles import is_manifest

PLAIN = "a study in the plain layout"
# Every one of a layout's patterns must match some file's name.
_SIGNS = {
    "the CASE data set": [r"/(non-)?interpolated/physiological/sub_\d+\.csv$"],
    PLAIN: [r"/trials\.\w+(\.gz)?$", r"/(recordings|annotations)/"],
    "a BIDS data set": [r"/dataset_description\.json$", r"/sub-\w+/"],
    "the WESAD data set": [r"/S\d+\.pkl$"],
    "the MAHNOB-HCI data set": [r"/session\.xml$"],
}


def source_in(folder: Path) -> Path:
    """A zip that came alone, or else the folder."""
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].suffix.lower() == ".zip" else folder


def names_in(source: Path) -> list[str]:
    if source.is_dir():
        return [path.relative_to(source).as_posix() for path in source.rglob("*")]
    try:
        with zipfile.ZipFile(source) as archive:
            return [name.replace("\\", "/") for name in archive.namelist()]
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return []  # unpacking it will say what is wrong


def layout_of(source: Path) -> str | None:
    names = names_in(source)
    if any(map(is_manifest, names)):
        return "a VA Lab archive"
    listing = "\n".join(f"/{name}" for name in names)
    for layout, signs in _SIGNS.items():
        if all(re.search(sign, listing, re.IGNORECASE | re.MULTILINE) for sign in signs):
            return layout
    return None
