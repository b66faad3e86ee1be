"""Bytes to text."""

from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from processing.errors import InputError


def recognise(data: bytes) -> CharsetMatch | None:
    # The last three settings turn off its scoring of prose, which misjudges tables of symbols.
    encodings = ["utf_8", "utf_16", "cp1252"]
    return from_bytes(data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=100).best()


def decode(data: bytes, name: str) -> str:
    if (text := recognise(data)) is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, save it "
            "as “CSV UTF-8”."
        )
    return str(text)


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path.name)
