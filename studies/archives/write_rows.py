"""Writing rows and their files into a bundle, as they stood at one moment, while the lab runs."""

import base64
import json
import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from processing.errors import InputError
from processing.workspace import Progress
from studies.archives.bundles import NewMember, file_member, table_member
from studies.archives.inventory import Row, Table, backed_up_tables, columns
from studies.files.models import StoredFile
from studies.files.store import temporary_folder

_TRIES = 5


def dump(
    tables: Mapping[Table, QuerySet[Any]],
    scratch: Path,
    progress: Progress,
    adjust: Callable[[Table, Row], Row] = lambda model, row: row,
) -> Generator[NewMember, None, None]:
    """Of the stored files, only those to which a written row refers."""
    members = {model: table_member(name) for model, name in backed_up_tables().items()}
    for _ in range(_TRIES):
        with ExitStack() as stack:
            progress.advance(0, "Reading the database")
            with _snapshot():
                files = _write_tables(tables, scratch, adjust)
            if (pinned := _pin(files, stack)) is None:
                continue
            for model in tables:
                with (scratch / model._meta.label).open("rb") as file:
                    yield NewMember(members[model], file, members[model])
            yield from _files(pinned, progress)
            return
    raise InputError("Files kept changing while they were gathered. Try again in a moment.")


@contextmanager
def _snapshot() -> Iterator[None]:
    """Reads that agree with each other and hold up no writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def _write_tables(
    tables: Mapping[Table, QuerySet[Any]], folder: Path, adjust: Callable[[Table, Row], Row]
) -> list[StoredFile]:
    wanted: set[int | None] = set()
    for model in sorted(tables, key=lambda model: model is StoredFile):
        names = [field.attname for field in columns(model)]
        to_files = [field.attname for field in columns(model) if field.related_model is StoredFile]
        with (folder / model._meta.label).open("w") as file:
            for row in tables[model].order_by("pk").values(*names).iterator(200):
                wanted.update(row[name] for name in to_files)
                if model is not StoredFile or row["id"] in wanted:
                    print(json.dumps(adjust(model, row), default=_as_text), file=file)
    return [
        stored for stored in tables[StoredFile].prefetch_related("study") if stored.pk in wanted
    ]


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _pin(files: list[StoredFile], stack: ExitStack) -> dict[StoredFile, Path] | None:
    """Hard links, which keep a file that is replaced during the copy. None if one is gone already.

    They lie in their study's scratch space, so a withdrawal still reaches them.
    """
    studies = {stored.study for stored in files}
    folders = {study: stack.enter_context(temporary_folder(study)) for study in studies}
    pinned = {}
    for stored in files:
        pinned[stored] = folders[stored.study] / stored.key.hex
        try:
            pinned[stored].hardlink_to(stored.path)
        except FileNotFoundError:
            if StoredFile.objects.filter(pk=stored.pk).exists():
                raise _lost(stored, "is missing") from None
            return None
        except OSError:  # this disk has no hard links
            pinned[stored] = stored.path
    return pinned


def _files(pinned: dict[StoredFile, Path], progress: Progress) -> Iterator[NewMember]:
    total, done = sum(stored.size for stored in pinned) or 1, 0
    folders = {path.parent for path in pinned.values()}
    for stored, path in pinned.items():
        progress.advance(done / total, "Copying files")
        for folder in folders:
            with suppress(FileNotFoundError):
                os.utime(folder)  # or the sweeper would take it for abandoned
        try:
            with path.open("rb") as file:
                yield (member := NewMember(file_member(stored.pk), file, stored.name))
        except FileNotFoundError:
            raise InputError("Data was erased while it was being copied. Try again.") from None
        if member.checksum != stored.sha256:
            raise _lost(stored, "no longer matches its checksum")
        done += stored.size


def _lost(stored: StoredFile, fault: str) -> InputError:
    return InputError(
        f"The stored file “{stored.name}” of {stored.study} {fault}. "
        "`valab verify` lists all such files. Put it back from a backup, or remove what uses it."
    )
