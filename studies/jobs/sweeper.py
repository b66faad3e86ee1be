"""Finds what crashes left behind: lost jobs, lost messages and abandoned scratch space."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from studies.files import unsettled
from studies.files.folders import studies_folder
from studies.files.storage import storage
from studies.jobs import heartbeats, lifecycle, messages
from studies.jobs.attempt import attempt_folder
from studies.jobs.models import ACTIVE, Job, Queue, State

_ABANDONED_AFTER_S = 3600
_LONGEST_RESTORE_S = 7 * 24 * 3600


def sweep() -> None:
    _requeue_lost_jobs()
    _resend_waiting_jobs()
    _drop_parts_of_ended_jobs()
    clear_scratch()
    if storage().hosts_share_disk:  # or else each does it, and a silent bucket holds up no sweep
        settle_files()
    heartbeats.forget_long_silent()


@transaction.atomic
def _requeue_lost_jobs() -> None:
    lost = Job.objects.filter(state=State.RUNNING, lease_until__lt=Now())
    for job in lost.select_for_update(no_key=True).order_by("pk"):  # as a withdrawal locks them
        lifecycle.lose(job, "The worker stopped answering.")


def _resend_waiting_jobs() -> None:
    """A broker can lose a message. That is likely if its job waits long beside a free place."""
    lease = timedelta(seconds=settings.VALAB_LEASE_S)
    for queue in Queue:
        # A job that a command has only just made is unsent on purpose.
        due = Q(sent_at=None, created_at__lt=Now() - lease / 4)
        if lifecycle.at_work().filter(queue=queue).count() < heartbeats.places(queue):
            due |= Q(sent_at__lt=Now() - 3 * lease)
        for job in lifecycle.ready().filter(due, queue=queue).order_by("pk"):
            lifecycle.send(job)


def _drop_parts_of_ended_jobs() -> None:
    if (ended := Job.objects.filter(parts__isnull=False).exclude(state__in=ACTIVE)).exists():
        lifecycle.drop_parts(ended)
    messages.forget_chords()


def clear_scratch() -> None:
    folders = list(studies_folder().glob("*/scratch/*"))
    running = _running_attempts()
    for folder in folders:
        with suppress(FileNotFoundError):
            if _has_ended(folder.name, time.time() - folder.stat().st_mtime, running):
                shutil.rmtree(folder, ignore_errors=True)


def settle_files() -> None:
    """Erases files whose rows were rolled back, or never written."""
    if marks := unsettled.marks():
        running = _running_attempts()  # read second, so that no new attempt is missed
        for mark, age_s in marks.items():
            if _has_ended(mark.maker, age_s, running):
                unsettled.settle(mark)


def _running_attempts() -> set[str]:
    return {attempt_folder(job).name for job in Job.objects.filter(state=State.RUNNING)}


def _has_ended(maker: str, age_s: float, running: set[str]) -> bool:
    if maker.startswith("job-"):
        return maker not in running
    return age_s > (_LONGEST_RESTORE_S if maker == unsettled.RESTORE else _ABANDONED_AFTER_S)


def cache_limit() -> int:
    """In bytes, with a gigabyte as pages show it."""
    return round(settings.VALAB_CACHE_GB * 2**30)


def cache_entries() -> Iterator[tuple[Path, os.stat_result]]:
    for path in studies_folder().glob("*/cache/*.*"):
        with suppress(FileNotFoundError):
            yield path, path.stat()


def trim_caches() -> None:
    """Drops the least recently used entries past the limit. It looks at every one, so is slow."""
    room = cache_limit()
    for path, status in sorted(cache_entries(), key=lambda entry: -entry[1].st_mtime):
        room -= status.st_size
        if room < 0:
            path.unlink(missing_ok=True)
