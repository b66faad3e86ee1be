"""A table's file, whether text, gzip or a workbook, as blocks of whole lines in UTF-8."""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

from processing.errors import BrokenFile, InputError
from processing.readers import limits
from processing.readers.text import decode, recognise

HEAD_BYTES = 1 << 17
BLOCK_BYTES = 1 << 23  # each call of polars' parser costs about as much as a third of a megabyte
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SINGLY_QUOTED = re.compile(rb"'[^'\n]*'(,'[^'\n]*')+\r?\n")  # as PhysioNet's tools write headers


def read_blocks(
    path: Path, expect: Collection[str] = (), longest_line: int = limits.MAX_LINE_BYTES
) -> Iterator[bytes]:
    """A small block first, so that a look at the header costs little."""
    try:
        with _open(path, expect) as file:
            size, total, quote = HEAD_BYTES, 0, None
            while block := _read_whole_lines(file, size, longest_line, path.name):
                if not total:
                    quote = b"'" if _SINGLY_QUOTED.match(block) else None
                block = block.replace(quote, b'"') if quote else block
                total += len(block)
                limits.check_unpacked_size(path.name, path.stat().st_size, total)
                yield block
                size = BLOCK_BYTES
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BrokenFile(f"{path.name} cannot be read ({reason}). Copy it again.") from error


def _open(path: Path, expect: Collection[str]) -> IO[Any] | gzip.GzipFile:
    limits.check_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in _WORKBOOK_SIGNATURES:
        from processing.readers.workbook import sheet_as_text

        return io.BytesIO(sheet_as_text(path, expect))
    opener: Any = gzip.open if signature.startswith(b"\x1f\x8b") else open
    with opener(path, "rb") as file:
        head = file.read(HEAD_BYTES)
    # UTF-16 and the line ends of old Macs cannot be cut into lines as bytes.
    text = recognise(head)
    if text and (text.encoding == "utf_16" or re.search(rb"\r[^\n]", head)):
        return opener(path, "rt", encoding=text.encoding)
    return opener(path, "rb")


def _read_whole_lines(file: IO[Any] | gzip.GzipFile, size: int, longest: int, name: str) -> bytes:
    if isinstance(file, io.BufferedReader):  # looking ahead saves copying the block to extend it
        start = file.seek(size, io.SEEK_CUR) - size
        rest = file.readline(longest)
        file.seek(start)
        parts: list[Any] = [file.read(size + len(rest))]
    else:
        parts = [file.read(size), rest := file.readline(longest)]
    if len(rest) >= longest:
        raise InputError(
            f"{name} has a line of over {longest:,} characters. A table needs one "
            "row for each sample and one column for each channel."
        )
    quote = '"' if isinstance(parts[0], str) else b'"'
    if quote in parts[0]:
        # A quoted cell may hold line breaks, and must not be cut.
        open_quotes = sum(part.count(quote) for part in parts) % 2
        while open_quotes and len(parts) < 100:
            parts.append(file.readline(limits.MAX_LINE_BYTES))
            open_quotes = (open_quotes + parts[-1].count(quote)) % 2
    block = parts[0][:0].join(parts)
    if isinstance(block, str):
        return block.removeprefix("\ufeff").encode()
    # Copying a block that needs no change would add a quarter to the time that parsing takes.
    return block if block.isascii() else decode(block, name).encode()
