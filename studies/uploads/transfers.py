"""Receiving files in pieces, so that a lost connection costs one piece. No HTTP in here."""

import shutil
from collections.abc import Sequence
from datetime import timedelta
from pathlib import PureWindowsPath
from typing import Protocol

from django.db import OperationalError, transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from processing.errors import InputError
from processing.readers import limits
from processing.readers.file_names import leads_away
from studies.access.models import Study, User
from studies.files import disk
from studies.files.bucket import BucketError
from studies.jobs import lifecycle
from studies.jobs.models import ACTIVE
from studies.uploads import relay
from studies.uploads.models import Batch, Upload

KEPT_FOR = timedelta(days=3)
_BLOCK_BYTES = 1 << 20
_LONGEST_NAME_BYTES = 1000


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Announcement(BaseModel):
    name: str  # with its folders
    size: int = Field(ge=0)
    modified: int = Field(0, gt=-(2**63), lt=2**63)


class Reply(BaseModel):
    """Where to carry on with a file, or why it is refused."""

    id: int | None = None
    received: int = 0
    refusal: str = ""


def open_batch(study: Study, user: User) -> Batch | None:
    return study.batches.filter(created_by=user, receiving=True).order_by("pk").first()


@transaction.atomic
def announce(study: Study, user: User, files: Sequence[Announcement]) -> list[Reply]:
    """Checks files before any byte is sent. Announcing one again finds what has arrived."""
    batch = open_batch(study, user) or Batch(study=study, created_by=user)
    batch.save()
    batch.folder.mkdir(parents=True, exist_ok=True)
    known = {upload.name: upload for upload in batch.uploads.all()}
    awaited = sum(upload.size - upload.received for upload in known.values())
    room = shutil.disk_usage(batch.folder).free - awaited
    replies = []
    for file in files:
        try:
            name = _checked_name(file.name)
            upload = known.get(name)
            if upload is None or (upload.size, upload.modified) != (file.size, file.modified):
                _check_room(file, len(known), room)
                known[name] = upload = _begin(batch, name, file, upload)
                room -= file.size
            replies.append(Reply(id=upload.pk, received=upload.received))
        except InputError as error:
            replies.append(Reply(refusal=str(error)))
    return replies


def _checked_name(name: str) -> str:
    place = PureWindowsPath(name)
    shown = name.encode(errors="replace").decode()
    unwritable = shown != name or "\0" in name or len(shown.encode()) > _LONGEST_NAME_BYTES
    if leads_away(name) or unwritable or not 0 < len(place.parts) <= limits.MAX_FOLDER_DEPTH:
        raise InputError(f"“{shown[:200]}” cannot be a file's name here. Rename it.")
    return place.as_posix()


def _check_room(file: Announcement, count: int, room: int) -> None:
    limits.check_size(file.name, file.size)
    if count >= limits.MAX_ARCHIVE_ENTRIES:
        raise InputError(f"One upload holds up to {count:,} files. Add {file.name} in the next.")
    if file.size > room:
        raise InputError(f"The server's disk has no room for {file.name}. Free some space.")


def _begin(batch: Batch, name: str, file: Announcement, namesake: Upload | None) -> Upload:
    clash = InputError(
        f"{name} differs from a file of that name in this upload. Drop each within its own folder."
    )
    if namesake and namesake.complete:
        raise clash
    upload = Upload(batch=batch, name=name, size=file.size, modified=file.modified)
    try:
        upload.path.parent.mkdir(parents=True, exist_ok=True)
        upload.path.open("wb" if namesake else "xb").close()
    except FileExistsError:
        raise clash from None
    except OSError as error:
        raise InputError(f"{name} cannot be stored ({error.strerror}). Rename it.") from None
    if namesake:
        namesake.delete()
    upload.save()
    return upload


def receive(upload: Upload, offset: int, stream: Readable) -> int:
    """Writes a piece and returns how much has arrived. One that would leave a hole is ignored."""
    if not upload.batch.receiving:
        raise InputError(f"The upload with {upload.name} is closed. Drop the file again.")
    try:
        return _write(upload, offset, stream)
    except BucketError as error:
        raise InputError(str(error)) from None
    except (OSError, OperationalError) as error:
        if disk.is_full(error):
            raise InputError(f"{disk.DISK_FULL} What has arrived is kept.") from None
        raise


def _write(upload: Upload, offset: int, stream: Readable) -> int:
    upload.batch.save(update_fields=["touched_at"])
    if 0 <= offset <= upload.received:
        with relay.passed_on(upload, offset, stream) as piece, upload.path.open("r+b") as file:
            file.seek(offset)
            while block := piece.read(_BLOCK_BYTES):
                if file.tell() + len(block) > upload.size:
                    raise InputError(f"{upload.name} grew while it was sent. Drop it again.")
                file.write(block)
        disk.make_durable(upload.path)
    return upload.received


def close(batch: Batch) -> None:
    """Ends the receiving. A file that is cut short must never pass for a whole one."""
    if not batch.receiving:
        return
    uploads = list(batch.uploads.all())
    if not uploads:
        raise InputError("No file has arrived yet.")
    if waiting := [upload for upload in uploads if not upload.complete]:
        raise InputError(f"{waiting[0]} has not fully arrived. Drop it again, or leave it out.")
    batch.receiving = False
    batch.save()


def forget_incomplete(batch: Batch) -> None:
    for upload in batch.uploads.all() if batch.receiving else ():
        if not upload.complete:
            upload.path.unlink(missing_ok=True)
            upload.delete()


@transaction.atomic
def discard(batch: Batch) -> None:
    if batch.job and batch.busy:
        lifecycle.cancel(batch.job)
    erase(batch)


def erase(batch: Batch) -> None:
    folder = batch.folder.parent
    batch.delete()
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def clear_abandoned() -> None:
    idle = Batch.objects.filter(touched_at__lt=timezone.now() - KEPT_FOR)
    for batch in idle.exclude(job__state__in=ACTIVE):
        erase(batch)
