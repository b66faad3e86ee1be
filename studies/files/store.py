"""Putting files in and taking them out.

Copying, hashing, flushing and sending to a bucket are slow, so they happen first, in `stage`.
`keep` then only renames, inside the short transaction that saves the rows which refer to the file.
"""

import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, ManyToOneRel, OuterRef

from studies.access.models import Study
from studies.files.disk import checksum, forget_cached, make_durable
from studies.files.folders import scratch_folder, studies_folder
from studies.files.models import StoredFile
from studies.files.storage import storage
from studies.files.unsettled import RESTORE, Mark

MAX_REQUEST_BYTES = 8 * 2**30
_unflushed: set[Path] = set()  # folders that a job has kept files in


@dataclass(frozen=True)
class StagedFile:
    path: Path
    name: str
    size: int
    sha256: str
    key: uuid.UUID


@contextmanager
def temporary_folder(study: Study) -> Iterator[Path]:
    """Scratch space for a request, on the store's disk. Jobs have their own."""
    scratch_folder(study.pk).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="request-", dir=scratch_folder(study.pk)) as folder:
        yield Path(folder)


def stage(path: Path, name: str | None = None) -> StagedFile:
    """For a file made in scratch space, which `keep` may move."""
    with ThreadPoolExecutor(1) as pool:  # flushing waits for the disk while hashing computes
        flushed, sha256 = pool.submit(make_durable, path), checksum(path)
    flushed.result()
    staged = StagedFile(path, name or path.name, path.stat().st_size, sha256, uuid.uuid4())
    _send(path, _mark(int(path.relative_to(studies_folder()).parts[0]), path, staged.key))
    return staged


def stage_copy(source: Path, scratch: Path, name: str | None = None) -> StagedFile:
    """For a file that must stay where it is.

    One that was uploaded or unpacked never changes, so it gets a second name, where the disk allows
    that. Anyone else's is copied, since they may go on to edit it.
    """
    path = scratch / uuid.uuid4().hex
    if source.resolve().is_relative_to(studies_folder().resolve()):
        with suppress(OSError):
            path.hardlink_to(source)
    if not path.exists():
        shutil.copyfile(source, path)
    staged = stage(path, name or source.name)
    forget_cached(path)
    return staged


def stage_upload(upload: UploadedFile, scratch: Path) -> StagedFile:
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as file:
        file.writelines(upload.chunks())
    return stage(path, upload.name)


def keep(study: Study, staged: StagedFile) -> StoredFile:
    stored = StoredFile.objects.create(
        study=study, key=staged.key, name=staged.name, size=staged.size, sha256=staged.sha256
    )
    _move_in(staged.path, stored)
    return stored


def place(source: Path, stored: StoredFile) -> None:
    """Gives a restored row its bytes, which were not staged because their key was not known."""
    _send(source, _mark(stored.study_id, source, stored.key))
    make_durable(source)
    _move_in(source, stored)


def _mark(study_id: int, source: Path, key: uuid.UUID) -> Mark:
    scratch = scratch_folder(study_id)
    maker = source.relative_to(scratch).parts[0] if source.is_relative_to(scratch) else RESTORE
    return Mark(study_id, maker, key)


def _send(source: Path, mark: Mark) -> None:
    storage().set_mark(mark.name)
    storage().send(source, mark.study_id, mark.key)


def _move_in(source: Path, stored: StoredFile) -> None:
    mark = _mark(stored.study_id, source, stored.key)
    path = storage().local_path(stored.study_id, stored.key)
    (folder := path.parent).mkdir(parents=True, exist_ok=True)
    source.replace(path)
    if mark.maker.startswith("job-"):
        _unflushed.add(folder)
    else:
        make_durable(folder)
    transaction.on_commit(mark.lift)


def flush_kept() -> None:
    """Ends a job's transaction. It may keep thousands of files, and one flush serves them all."""
    while _unflushed:
        with suppress(FileNotFoundError):
            make_durable(_unflushed.pop())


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
    released = list(unused)
    unused.delete()

    def erase() -> None:
        for stored in released:
            stored.erase_bytes()

    # The change is saved by then. What a silent bucket keeps, the study's next erasure clears.
    transaction.on_commit(erase, robust=True)
