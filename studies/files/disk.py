"""Hashing files, making writes survive a power cut, and telling when the disk is full."""

import errno
import hashlib
import os
import sys
from pathlib import Path

DISK_FULL = "The server's disk is full. Free some space, then try again."


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_durable(path: Path) -> None:
    """A file's bytes, or a folder's names."""
    if sys.platform == "win32" and path.is_dir():  # which cannot be opened there
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def forget_cached(path: Path) -> None:
    """For a flushed file that is seldom read, so that the next one can use its memory."""
    if sys.platform == "linux":
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def is_full(error: BaseException | None) -> bool:
    """Whether that is the cause, as the system, NumPy, SQLite or PostgreSQL reports it."""
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or (isinstance(error, OSError) and " requested and " in str(error))
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == "53100"
        or is_full(error.__cause__)
    )
