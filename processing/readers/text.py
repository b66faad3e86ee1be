"""Bytes to text, and the forms in which typed names are compared."""

import re
import unicodedata
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from processing.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def recognise(data: bytes, name: str) -> CharsetMatch:
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not matches:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it "
            "as “CSV UTF-8”."
        )
    # Almost any bytes are valid Windows-1252, so it comes last however well it reads.
    return min(matches, key=lambda match: _ENCODINGS.index(match.encoding))


def decode(data: bytes, name: str) -> str:
    return str(recognise(data, name))


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path.name)


def fold(text: str) -> str:
    """The same for spellings that differ only in case, spacing, punctuation or Unicode form."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def code_key(code: str) -> str:
    """The same for `P01`, `p 1` and `P_01.`, but not for `1-1` and `11`, or `CS+` and `CS-`."""
    plain = unicodedata.normalize("NFKC", code).casefold().strip().rstrip(".")
    plain = re.sub(r"^(\d+)\.0+$", r"\1", plain)
    plain = re.sub(r"(?<![\d.])0+(?=\d)", "", plain)
    return re.sub(r"(?<=\D)[\s_-]+(?=.)|(?<=.)[\s_-]+(?=\D)", "", plain)


def words(name: str) -> list[str]:
    """`Chest_ECG2` and `chestEcg 2` are both chest, ecg, 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts S2 before S10."""
    return [(len(word), word) if word.isdigit() else (1_000, word) for word in words(text)]
