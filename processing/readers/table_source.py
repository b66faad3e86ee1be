"""A table's file, whether text, gzip or a workbook, as blocks of whole lines in UTF-8."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import fastexcel
import polars as pl

from processing.errors import InputError
from processing.readers import limits
from processing.readers.table_shape import column_key
from processing.readers.text import decode, recognise

HEAD_BYTES = 1 << 17
BLOCK_BYTES = 1 << 22
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SINGLY_QUOTED = re.compile(rb"'[^'\n]*'(,'[^'\n]*')+\r?\n")  # as PhysioNet's tools write headers
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^/<>]{0,200}>')


def read_blocks(path: Path, expect: Collection[str] = ()) -> Iterator[bytes]:
    """A small block first, so that a look at the header costs little."""
    try:
        with _open(path, expect) as file:
            size, total, quote = HEAD_BYTES, 0, None
            while block := _read_whole_lines(file, size, path.name):
                if not total:
                    quote = b"'" if _SINGLY_QUOTED.match(block) else None
                block = block.replace(quote, b'"') if quote else block
                total += len(block)
                limits.check_unpacked_size(path.name, path.stat().st_size, total)
                yield block
                size = BLOCK_BYTES
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path.name} cannot be read ({reason}). Copy it again.") from error


def _open(path: Path, expect: Collection[str]) -> IO[Any] | gzip.GzipFile:
    limits.check_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in _WORKBOOK_SIGNATURES:
        return io.BytesIO(_sheet_as_text(path, expect))
    opener: Any = gzip.open if signature.startswith(b"\x1f\x8b") else open
    with opener(path, "rb") as file:
        head = file.read(HEAD_BYTES)
    # UTF-16 and the line ends of old Macs cannot be cut into lines as bytes.
    if b"\0" in head[:8] or b"\r" in head[:-1].replace(b"\r\n", b""):
        return opener(path, "rt", encoding=recognise(head, path.name).encoding)
    return opener(path, "rb")


def _read_whole_lines(file: IO[Any] | gzip.GzipFile, size: int, name: str) -> bytes:
    parts: list[Any] = [file.read(size), file.readline(limits.MAX_LINE_BYTES)]
    if len(parts[1]) >= limits.MAX_LINE_BYTES:
        raise InputError(
            f"{name} has a line of over {limits.MAX_LINE_BYTES:,} characters. A table needs one "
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
    return block if block.isascii() else decode(block, name).encode()


def _sheet_as_text(path: Path, expect: Collection[str]) -> bytes:
    """The sheet with the most expected column names or, failing that, the most cells."""

    def merit(sheet: pl.DataFrame) -> tuple[int, int]:
        keys = {column_key(cell) for row in sheet.head(50).rows() for cell in row if cell}
        return len(keys & set(expect)), sheet.height * sheet.width

    try:
        if zipfile.is_zipfile(path):
            _check_workbook(path)
        book = fastexcel.read_excel(path.read_bytes())
        sheets = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        )
        sheet = max(sheets, key=merit)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(
            f"{path.name} is not a workbook that can be opened: it is damaged, has a password or "
            "is another kind of file. Save it again as .xlsx or CSV."
        ) from error
    return sheet.write_csv(separator="\t", include_header=False).encode() if sheet.width else b""


def _check_workbook(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can cost gigabytes."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check_size(f"{path.name}, unpacked,", unpacked, limits.MAX_WORKBOOK_UNPACKED_BYTES)
        for name in filter(re.compile(r"xl/.*\.xml").fullmatch, archive.namelist()):
            columns, rows = {b"A"}, 0
            with archive.open(name) as part:
                while block := part.read(BLOCK_BYTES):
                    cells = _FILLED_CELL.findall(block)
                    columns.update(letters for letters, _ in cells)
                    rows = max([rows, *(int(row) for _, row in cells)])
            last = max(columns, key=lambda letters: (len(letters), letters))
            width = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
            if rows * width > limits.MAX_SHEET_CELLS:
                raise InputError(
                    f"{path.name} has a sheet that reaches to column {last.decode()} and row "
                    f"{rows:,}; the limit is {limits.MAX_SHEET_CELLS:,} cells. Delete stray "
                    "cells, or save the sheet as CSV."
                )
