"""Putting files in and taking them out.

Copying and hashing are slow, so they happen first, in `stage`. `keep` then only renames, inside
the short transaction that saves the rows which refer to the file.
"""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, OuterRef

from studies.access.models import Study
from studies.files.folders import files_folder, scratch_folder
from studies.files.models import StoredFile

MAX_REQUEST_BYTES = 8 * 2**30


@dataclass(frozen=True)
class StagedFile:
    path: Path
    name: str
    size: int
    sha256: str


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def temporary_folder(study: Study) -> Iterator[Path]:
    """Scratch space for a request, on the store's disk. Jobs have their own."""
    scratch_folder(study.pk).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="request-", dir=scratch_folder(study.pk)) as folder:
        yield Path(folder)


def stage(path: Path, name: str | None = None) -> StagedFile:
    """For a file made in scratch space, which `keep` may move."""
    return StagedFile(path, name or path.name, path.stat().st_size, checksum(path))


def stage_copy(source: Path, scratch: Path, name: str | None = None) -> StagedFile:
    """For a file that must stay where it is."""
    return stage(shutil.copyfile(source, scratch / uuid.uuid4().hex), name or source.name)


def stage_upload(upload: UploadedFile, scratch: Path) -> StagedFile:
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as file:
        file.writelines(upload.chunks())
    return stage(path, upload.name)


def keep(study: Study, staged: StagedFile) -> StoredFile:
    stored = StoredFile.objects.create(
        study=study, name=staged.name, size=staged.size, sha256=staged.sha256
    )
    files_folder(study.pk).mkdir(parents=True, exist_ok=True)
    staged.path.replace(stored.path)
    return stored


@transaction.atomic
def release_unused(study: Study) -> None:
    """Erases the study's files to which no row refers any more. Call it after deleting rows."""
    unused = study.files.all()
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            referrers = relation.related_model._base_manager.all()
            unused = unused.exclude(
                Exists(referrers.filter(**{relation.field.name: OuterRef("pk")}))
            )
    paths = [stored.path for stored in unused]
    unused.delete()

    def erase() -> None:
        for path in paths:
            path.unlink(missing_ok=True)

    transaction.on_commit(erase)
