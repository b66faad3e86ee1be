"""Clearing what deleted rows leave behind on the disk and inside the database's own files."""

import io
import logging
import shutil
import time
import uuid
from contextlib import suppress
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from studies.access.models import Study
from studies.files import bucket
from studies.files.folders import (
    cache_folder,
    scratch_folder,
    study_folder,
)
from studies.files.orphans import abort_abandoned, orphans, orphans_in_bucket, stored_keys
from studies.files.storage import COPY_SUFFIX, storage
from studies.jobs.attempt import attempt_folder
from studies.jobs.models import Job, State
from studies.uploads import relay
from studies.uploads.models import Batch
from studies.withdrawal.database_files import rewrite_postgresql, rewrite_sqlite
from studies.withdrawal.models import Erasure

logger = logging.getLogger(__name__)

NOTICES = "erasures/"  # in the bucket: an object a study, which changes with each erasure
SETTLES_IN = timedelta(seconds=90)
_SAVED_WITHIN_S = 60  # from a file's arrival in the store to the commit of its row
_WRITTEN_WITHIN_S = 10  # between two writes to a cache entry
_FILES = "files"  # in `Erasure.rewritten`


def erase_leftovers_on_commit(study: Study) -> None:
    """Now, and again from the sweeper in case this process dies or a stopped job lingers."""
    study_id = study.pk
    Erasure.objects.create(study_key=study_id)

    def erase() -> None:
        _clear_scratch(study_id)
        _erase_files(study_id)
        if connection.vendor == "sqlite":  # PostgreSQL's rewrite takes locks, so no request does it
            rewrite_sqlite()

    transaction.on_commit(erase)


def finish_erasures() -> None:
    """One rewrite serves all that are due. What cannot be done yet waits for another spell."""
    due = list(Erasure.objects.filter(created_at__lt=timezone.now() - SETTLES_IN))
    if not due:
        return
    tables = set.intersection(*(set(erasure.rewritten) for erasure in due)) - {_FILES}
    whole = rewrite_sqlite() if connection.vendor == "sqlite" else rewrite_postgresql(tables)
    for erasure in due:
        cleared = _FILES in erasure.rewritten or _erase_files(erasure.study_key)
        if whole and cleared:
            erasure.delete()
        else:
            erasure.rewritten = [*tables, _FILES] if cleared else [*tables]
            erasure.created_at = timezone.now()
            erasure.save()


def erase_on_this_host(study_id: int) -> None:
    if Study.objects.filter(pk=study_id).exists():
        _clear_cache(study_id)
        drop_released_copies(study_id)
        _clear_strays(study_id)
    else:
        shutil.rmtree(study_folder(study_id), ignore_errors=True)


def drop_released_copies(study_id: int) -> None:
    if paths := list(cache_folder(study_id).glob(f"*{COPY_SUFFIX}")):
        known = stored_keys(study_id)
        for path in paths:
            if path.stem not in known:
                path.unlink(missing_ok=True)


def _erase_files(study_id: int) -> bool:
    erase_on_this_host(study_id)
    return storage().hosts_share_disk or _erase_in_bucket(study_id)


def _erase_in_bucket(study_id: int) -> bool:
    try:
        bucket.put(f"{NOTICES}{study_id}", io.BytesIO(uuid.uuid4().bytes))
        for name in orphans_in_bucket(study_id):
            bucket.remove(name)
        relay.clear_ended()
        abort_abandoned(study_id)
    except OSError as error:
        logger.warning("Erased files are still in the bucket, for now: %s", error)
        return False
    return True


def _clear_scratch(study_id: int) -> None:
    """Jobs write cache entries here first, so a stopped one can add no more."""
    folders = set(scratch_folder(study_id).glob("*"))
    running = Job.objects.filter(study=study_id, state=State.RUNNING)
    for folder in folders - {attempt_folder(job) for job in running}:
        with suppress(OSError):  # renamed first, or a late write could keep it from going
            folder = folder.rename(folder.with_name(uuid.uuid4().hex))
        shutil.rmtree(folder, ignore_errors=True)


def _clear_cache(study_id: int) -> None:
    """Entries are named by digest, so nobody's can be told from the rest."""
    for path in cache_folder(study_id).glob("*"):
        if path.suffix == COPY_SUFFIX:
            continue
        with suppress(FileNotFoundError):
            if path.suffix == ".npz" or time.time() - path.stat().st_mtime > _WRITTEN_WITHIN_S:
                path.unlink()


@transaction.atomic
def _clear_strays(study_id: int) -> None:
    # SQLite has one writer at a time, so here no other row can be on its way.
    margin_s = 0 if connection.vendor == "sqlite" else _SAVED_WITHIN_S
    batches = {batch.folder.parent for batch in Batch.objects.filter(study=study_id)}
    uploads = set((study_folder(study_id) / "uploads").glob("*")) - batches
    for path in (*orphans(study_id), *uploads):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_ctime >= margin_s:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
