"""Whose file it is, from which visit and of which stimulus, going by its name and folders."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from processing.codes import CODE_LENGTH, KnownCodes
from processing.names import code_key

PLAIN_FOLDERS = ("recordings", "annotations")
_APART = r"(?<![^\W_])"
_LABELLED = re.compile(rf"{_APART}(?:participant|subject|subj|sub)(?:[-_ ]?(\d+)|-([^\W_]+))", re.I)
_LETTERED = re.compile(rf"{_APART}((?:p|pp|s|vp|id)[-_]?\d+)(?![^\W_])", re.I)
_VISIT = re.compile(rf"{_APART}(?:(?:visit|session|ses)[-_ ]?(\d+)|(?:visit|ses)-([^\W_]+))", re.I)
_LIKELY_VISIT = re.compile(rf"{_APART}(?:day[-_ ]?(\d+)|(pre|post|follow-?up))(?![^\W_])", re.I)
_VISIT_NUMBER = re.compile(r"(?<![a-z])(?:visit|session|ses|day|v)[\s_-]*(\d+)", re.I)
_WORD_START = re.compile(
    r"(?:^|(?<=[_ ])|(?<=-)(?=[^\W\d])|(?<=\d-)|(?<=\d)(?=[^\W\d]))(?![-_ ]|$)"
)


def as_code(text: str) -> str:
    """Empty if it is too long to be one, so that the researcher is asked."""
    return text if len(text) <= CODE_LENGTH else ""


def places(name: str) -> list[str]:
    """The file's name without its endings, then its folders from the nearest outwards."""
    path = PurePosixPath(name)
    return [PurePosixPath(path.name.removesuffix(".gz")).stem, *reversed(path.parent.parts)]


def name_parts(name: str) -> dict[str, str]:
    """Each part that could be a code, under a key that holds for like names.

    `lab/s1p1_storm_2.csv` has the “folder 1” lab, the “word 2” p1 and “word 3 on” storm_2.
    """
    stem, *folders = places(name)
    starts = [found.start() for found in _WORD_START.finditer(stem)]
    found = {
        f"word {n}": re.sub(r"[_ ]+$|(?<=[^\W_])-$", "", stem[start:end]) if end else stem[start:]
        for n, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=False), 1)
    }
    found |= {f"word {n} on": stem[start:] for n, start in enumerate(starts[:-1], 1)}
    found |= {f"folder {n}": folder for n, folder in enumerate(folders, 1)}
    return {key: part for key, part in found.items() if as_code(part)}


def filed_under(name: str) -> str:
    """The participant's folder, as the plain layout has one below recordings/ or annotations/."""
    own = _own_places(name)
    return own[-1] if 1 < len(own) < len(places(name)) else ""


def _own_places(name: str) -> list[str]:
    """Without recordings/ or annotations/, and the folders around it."""
    found = places(name)
    ends = (n for n, place in enumerate(found) if n and place.casefold() in PLAIN_FOLDERS)
    return found[: max(ends, default=None)]


def participant_in(name: str, known: KnownCodes) -> str:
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


def visit_in(name: str, likely: bool = False) -> str:
    """`session 2` is surely a visit. `day2` and `pre` are only `likely` ones."""
    found = next(filter(None, map(_VISIT.search, _own_places(name))), None)
    if likely and not found:
        stem, *folders = _own_places(name)
        found = next(
            filter(None, [_LIKELY_VISIT.search(stem), *map(_LIKELY_VISIT.fullmatch, folders)]), None
        )
    return as_code((found[1] or found[2]).lstrip("0") or "0") if found else ""


def known_visit_in(name: str, visits: Iterable[str], participant: str) -> str:
    """One of a person's visits, by its name or its number."""
    by_number = {code_key(_VISIT_NUMBER.sub(r"\1", visit)): visit for visit in visits}
    worded = KnownCodes(visit for visit in by_number.values() if not visit.isdigit())
    stem, *folders = _own_places(name)
    keys = [code_key(folder) for folder in folders]
    # A bare number counts only as a folder within the person's: elsewhere it may be a stimulus.
    within = max((n for n, key in enumerate(keys) if key == code_key(participant)), default=0)
    for n, place in [*enumerate(folders), (within, stem)]:
        stated = _VISIT_NUMBER.search(place)
        number = stated[1] if stated else place if n < within else ""
        if visit := worded.within(place, run_together=True) or by_number.get(code_key(number)):
            return visit
    return ""


def stimulus_in(name: str, known: KnownCodes, participant: str = "") -> str:
    """From the file's name or its folder. The participant's own code counts there only once."""
    stem, *folders = (_VISIT.sub("", place) for place in places(name))
    first, *rest = re.split(r"[\s_-]+", stem, maxsplit=1)
    if rest and code_key(first) == code_key(participant) and rest[0] in known:
        return known.learn(rest[0])
    return next(filter(None, (known.within(p, participant) for p in (stem, *folders[:1]))), "")
