"""Telling a whole study from loose files, by names alone, so that a page can say it at once."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from studies.pages.app_modules import app_modules

# Every one of a layout's patterns must match some file's name.
_SIGNS = {
    "the CASE data set": [r"/(non-)?interpolated/physiological/sub_\d+\.csv$"],
    "a study in the plain layout": [r"/trials\.\w+(\.gz)?$", r"/(recordings|annotations)/"],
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


def restorer_of(names: Sequence[str]) -> ModuleType | None:
    """An app above this one adds a layout with a module named `restoring`.

    That has `LAYOUT`, `recognises(names)` and `restore(attempt, source)`.
    """
    return next((module for module in app_modules("restoring") if module.recognises(names)), None)


def layout_of(source: Path) -> str | None:
    names = names_in(source)
    if restorer := restorer_of(names):
        return f"a {restorer.LAYOUT}"
    listing = "\n".join(f"/{name}" for name in names)
    for layout, signs in _SIGNS.items():
        if all(re.search(sign, listing, re.IGNORECASE | re.MULTILINE) for sign in signs):
            return layout
    return None
