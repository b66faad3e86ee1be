"""A job as a Celery message. It holds only the job's id, so a repeat is harmless."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from celery import chord
from celery.canvas import Signature
from django.conf import settings
from django.db import transaction
from django.db.models import Exists
from django.db.models.functions import Now
from django.utils.module_loading import import_string
from django_celery_results.models import ChordCounter, TaskResult

from studies.jobs.models import Job

logger = logging.getLogger(__name__)
_LEAVE_SILENT_BROKER_S = 5
_next_try_at = 0.0


def send(job: Job, **keywords: Any) -> None:
    """Once the transaction commits. If that fails, the sweeper tries again."""

    def publish() -> None:
        message = _signature(job, **keywords)
        if job.whole:  # back into its place in the chord
            message.set(group_id=_chord_id(job.whole), chord=_signature(job.whole))
        message.apply_async()

    _on_commit(publish, [job])


def send_chord(whole: Job, parts: Sequence[Job]) -> None:
    """When the last part is done, Celery sends the whole job's own message."""

    def publish() -> None:
        header = [_signature(part) for part in parts]
        chord(header, _signature(whole), task_id=_chord_id(whole)).apply_async()

    _on_commit(publish, parts)


def forget_chords() -> None:
    """Celery keeps their results, and the counter of one that was cancelled."""
    no_parts = ~Exists(Job.objects.filter(whole__isnull=False))
    for table in (TaskResult, ChordCounter):
        if (left := table.objects.filter(no_parts)).exists():
            left.delete()


def _signature(job: Job, **keywords: Any) -> Signature:
    app = import_string(settings.VALAB_CELERY_APP)
    message = app.signature(job.task, [job.pk], keywords, immutable=True, queue=job.queue)
    if job.whole_id:
        return message.set(task_id=f"part-{job.pk}", ignore_result=False)
    return message.set(ignore_result=True)


def _chord_id(whole: Job) -> str:
    return f"job-{whole.pk}-{whole.attempt}"


def _on_commit(publish: Callable[[], None], jobs: Sequence[Job]) -> None:
    def try_to_publish() -> None:
        global _next_try_at
        # A request may queue fifty jobs, and must not wait for a silent broker fifty times.
        if sent := time.monotonic() >= _next_try_at:
            try:
                publish()
            except Exception as error:
                sent, _next_try_at = False, time.monotonic() + _LEAVE_SILENT_BROKER_S
                logger.warning("Job %s could not be sent to the broker yet: %s", jobs[0].pk, error)
        for job in jobs:  # one statement would lock them in any order, and could deadlock
            Job.objects.filter(pk=job.pk).update(sent_at=Now() if sent else None)

    transaction.on_commit(try_to_publish)
