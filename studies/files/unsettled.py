"""Marks on files that are in the store before their rows are committed.

A mark is an empty file, or object, whose name says whose scratch space the file came from. If that
job or request ends without committing, `settle` erases the file. It never touches an unmarked one,
so a lab that is pointed at the wrong database loses nothing.
"""

import time
import uuid
from contextlib import suppress
from typing import NamedTuple

from studies.files.models import StoredFile
from studies.files.storage import storage

RESTORE = "restore"  # the maker of a backup's files, which come from no study's scratch space


class Mark(NamedTuple):
    study_id: int
    maker: str  # a scratch folder's name
    key: uuid.UUID

    @property
    def name(self) -> str:
        return f"{self.study_id}.{self.maker}.{self.key.hex}"

    def lift(self) -> None:
        with suppress(OSError):  # `settle` will
            storage().lift_mark(self.name)


def marks() -> dict[Mark, float]:
    """With their ages in seconds."""
    found = {}
    for name, made_at in storage().mark_times().items():
        study_id, maker, key = name.split(".")
        found[Mark(int(study_id), maker, uuid.UUID(key))] = time.time() - made_at
    return found


def settle(mark: Mark) -> None:
    """For a mark whose maker has ended."""
    if not StoredFile.objects.filter(key=mark.key).exists():
        storage().abandon(mark.study_id, mark.key)
    mark.lift()
