"""Marks on files that are in the store before their rows are committed.

A mark is an empty file, or object, whose name says whose scratch space the file came from. If that
job or request ends without committing, `settle` erases the file. It never touches an unmarked one,
so a lab that is pointed at the wrong database loses nothing.
"""

import time
import uuid
from contextlib import suppress
from typing import NamedTuple

from studies.files import bucket
from studies.files.folders import unsettled_folder
from studies.files.models import StoredFile

_FOLDER = "unsettled/"
RESTORE = "restore"  # the maker of a backup's files, which come from no study's scratch space


class Mark(NamedTuple):
    study_id: int
    maker: str  # a scratch folder's name
    key: uuid.UUID

    @property
    def name(self) -> str:
        return f"{self.study_id}.{self.maker}.{self.key.hex}"

    def set(self) -> None:
        if bucket.in_use():
            bucket.put(_FOLDER + self.name)
        else:
            unsettled_folder().mkdir(exist_ok=True)
            (unsettled_folder() / self.name).touch()

    def lift(self) -> None:
        with suppress(OSError):  # `settle` will
            if bucket.in_use():
                bucket.remove(_FOLDER + self.name)
            else:
                (unsettled_folder() / self.name).unlink()


def marks() -> dict[Mark, float]:
    """With their ages in seconds."""
    times = {}
    if bucket.in_use():
        listed = bucket.listing(_FOLDER)
        times = {name: each.last_modified.timestamp() for name, each in listed.items()}
    else:
        for path in unsettled_folder().glob("[0-9]*"):
            with suppress(FileNotFoundError):
                times[path.name] = path.stat().st_mtime
    found = {}
    for name, made_at in times.items():
        study_id, maker, key = name.split(".")
        found[Mark(int(study_id), maker, uuid.UUID(key))] = time.time() - made_at
    return found


def settle(mark: Mark) -> None:
    """For a mark whose maker has ended."""
    if not StoredFile.objects.filter(key=mark.key).exists():
        StoredFile(study_id=mark.study_id, key=mark.key).erase_bytes()
    mark.lift()
