"""With a bucket, an upload's pieces pass through it, so that a worker on any host can read them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from processing.errors import InputError
from studies.files import bucket
from studies.files.disk import make_durable
from studies.files.folders import studies_folder
from studies.files.storage import storage
from studies.uploads.models import Batch, Upload

_FOLDER = "uploads/"
_IN_MEMORY_BYTES = 2**24


@contextmanager
def passed_on(upload: Upload, offset: int, stream: Any) -> Iterator[Any]:
    """The same piece, once the bucket has it: what has arrived must never be ahead of that."""
    if storage().hosts_share_disk:
        yield stream
        return
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as piece:
        shutil.copyfileobj(stream, piece)
        if offset < (end := offset + piece.tell()) <= upload.size:
            bucket.put(f"{_FOLDER}{upload.batch_id}/{upload.pk}/{offset}-{end}", piece)
        piece.seek(0)
        yield piece


def fetch(batch: Batch, scratch: Path) -> None:
    """Makes the batch's folder on this host what it is on the web server's, or after a survey."""
    from studies.uploads.zips import unpack_archives

    if not batch.folder.exists():
        for upload in batch.uploads.all():
            _assemble(upload, scratch / "upload" / upload.name)
        batch.folder.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "upload").rename(batch.folder)
    if batch.file_sets.exists():
        unpack_archives(batch.folder, scratch)


def _assemble(upload: Upload, path: Path) -> None:
    folder = f"{_FOLDER}{upload.batch_id}/{upload.pk}/"
    path.parent.mkdir(parents=True, exist_ok=True)
    reached = 0
    with path.open("wb") as file:
        for start, end in sorted(
            tuple(map(int, name.split("-"))) for name in bucket.listing(folder)
        ):
            if start <= reached < end:
                file.seek(start)
                file.writelines(bucket.blocks(f"{folder}{start}-{end}"))
                reached = file.tell()
    if reached != upload.size:
        raise InputError(f"Part of {upload} is not in the file storage. Upload it again.")
    make_durable(path)


def clear_ended() -> None:
    """Erases, from the bucket and from this host, the files of batches that are gone."""
    # Bytes come only after a batch's row is committed, so no batch is mistaken for gone.
    here = [
        folder
        for folder in studies_folder().glob("*/uploads/*")
        if any(path.is_file() and path.stat().st_size for path in folder.rglob("*"))
    ]
    there = bucket.listing(_FOLDER)
    waiting = _waiting_batches()
    for folder in here:
        if folder.name not in waiting:
            shutil.rmtree(folder, ignore_errors=True)
    for name in there:
        if name.rstrip("/") not in waiting:
            bucket.remove_folder(_FOLDER + name)
    bucket.abort_unfinished(_FOLDER, _waiting_batches)


def _waiting_batches() -> set[str]:
    return {str(pk) for pk in Batch.objects.values_list("pk", flat=True)}
