"""Whose file it is, from which visit and of which stimulus, going by its name and folders."""

import re
from pathlib import PurePosixPath

from studies.catalog.codes import Codes
from studies.catalog.models import CODE_LENGTH

_APART = r"(?<![^\W_])"
_LABELLED = re.compile(rf"{_APART}(?:participant|subject|subj|sub)(?:[-_ ]?(\d+)|-([^\W_]+))", re.I)
_LETTERED = re.compile(rf"{_APART}((?:p|pp|s|vp|id)[-_]?\d+)(?![^\W_])", re.I)
_VISIT = re.compile(rf"{_APART}(?:(?:visit|session|ses)[-_ ]?(\d+)|(?:visit|ses)-([^\W_]+))", re.I)


def as_code(text: str) -> str:
    """Empty if it is too long to be one, so that the researcher is asked."""
    return text if len(text) <= CODE_LENGTH else ""


def places(name: str) -> list[str]:
    """The file's name without its endings, then its folders from the nearest outwards."""
    path = PurePosixPath(name)
    return [PurePosixPath(path.name.removesuffix(".gz")).stem, *reversed(path.parent.parts)]


def pieces(name: str) -> dict[str, str]:
    """Each part of a name that could be a code, under a key that holds for like names."""
    found = {}
    for level, place in enumerate(places(name)):
        found[f"{level}"] = place
        if len(words := re.split(r"[_ ]+", place)) > 1:
            found |= {f"{level}.{number}": word for number, word in enumerate(words)}
    return {key: piece for key, piece in found.items() if as_code(piece)}


def participant_in(name: str, known: Codes) -> str:
    """A known code or else one that looks like a code. Empty if there is neither."""
    stem, *folders = (_VISIT.sub("", place) for place in places(name))
    for place in (stem, *folders):
        if (code := known.within(place)) and not code.isdigit():
            return code
        if labelled := _LABELLED.search(place):
            return known.learn(as_code(labelled[1] or labelled[2]))
    if lettered := next(filter(None, map(_LETTERED.search, (stem, *folders))), None):
        number = re.sub(r"\D", "", lettered[1])
        return known.learn(number if number in known else as_code(lettered[1]))
    # Anywhere else, a bare number may as well count runs or clips.
    numbers = (*folders, re.split(r"[_ ]", stem)[0])
    return next((known.learn(number) for number in numbers if number in known), "")


def visit_in(name: str) -> str:
    found = next(filter(None, map(_VISIT.search, places(name))), None)
    return as_code((found[1] or found[2]).lstrip("0") or "0") if found else ""


def stimulus_in(name: str, known: Codes, participant: str = "") -> str:
    found = (known.within(_VISIT.sub("", place), participant) for place in places(name)[:2])
    return next(filter(None, found), "")
