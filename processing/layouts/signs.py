"""The names of files that tell a layout. Its reader and the upload page both go by these."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath

from processing.errors import InputError
from processing.layouts.answers import Content
from processing.layouts.codes_in_names import PLAIN_FOLDERS

PLAIN = "a study in the plain layout"
CASE_FILE = re.compile(
    r"/((?:non-)?interpolated)/(physiological|annotations)/sub_(\d+)\.csv$", re.I
)
_SHEET = re.compile(r"(trials|participants|stimuli)\.(csv|tsv|xlsx?|txt|csv\.gz)", re.I)


def plain_root(files: Sequence[Path]) -> Path | None:
    """The folder that has trials.csv beside recordings/ or annotations/."""
    roots = {
        folder.parent
        for folder in {
            folder for parent in {f.parent for f in files} for folder in (parent, *parent.parents)
        }
        if folder.name.casefold() in PLAIN_FOLDERS
    }
    sheets = [f for f in files if sheet_named(f.name) is Content.TRIALS and f.parent in roots]
    sheets.sort(key=lambda file: len(file.parts))
    if len(sheets) > 1 and len(sheets[0].parts) == len(sheets[1].parts):
        first, second = (PurePath(*file.parts[-2:]) for file in sheets[:2])
        raise InputError(f"Both {first} and {second} could be the study's trials. Remove one.")
    return sheets[0].parent if sheets else None


def sheet_named(name: str) -> Content | None:
    found = _SHEET.fullmatch(name)
    return Content(found[1].casefold()) if found else None


def bids_description(files: Sequence[Path]) -> Path | None:
    """The outermost, if it has a subject's folder beside it."""
    found = (file for file in files if file.name == "dataset_description.json")
    if top := min(found, key=lambda file: len(file.parts), default=None):
        below = (f.parent.relative_to(top.parent) for f in files if f.is_relative_to(top.parent))
        return top if any(str(folder).startswith("sub-") for folder in below) else None
    return None


def wesad_pickles(files: Sequence[Path]) -> dict[str, Path]:
    return {file.stem.upper(): file for file in files if re.fullmatch(r"(?i)S\d+\.pkl", file.name)}


def mahnob_descriptions(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.name.casefold() == "session.xml"]


# In the order in which an import tries them.
_SIGNS: dict[str, Callable[[Sequence[Path]], object]] = {
    PLAIN: plain_root,
    "the CASE data set": lambda files: any(CASE_FILE.search(file.as_posix()) for file in files),
    "a BIDS data set": bids_description,
    "the WESAD data set": wesad_pickles,
    "the MAHNOB-HCI data set": mahnob_descriptions,
}


def layout_title(files: Sequence[Path]) -> str | None:
    try:
        return next((title for title, sign in _SIGNS.items() if sign(files)), None)
    except InputError:  # two tables of trials, which importing it will explain
        return PLAIN
