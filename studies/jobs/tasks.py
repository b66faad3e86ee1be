"""The only Celery task. Its message is a job's id, and a repeated message does nothing."""

import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import connection

from studies.jobs import lifecycle
from studies.jobs.supervise import supervise

_stopping = threading.Event()


@worker_shutting_down.connect
def _stop_children(**details: Any) -> None:
    _stopping.set()


@shared_task(name="valab.run_job")
def run_job(job_id: int) -> None:
    try:
        if not _stopping.is_set() and (job := lifecycle.claim(job_id)):
            supervise(job, _stopping)
    finally:
        connection.close()
