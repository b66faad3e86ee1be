"""The only Celery task. Its message only says that a queue has work, so a repeat is harmless."""

import threading
from typing import Any

from celery import shared_task
from celery.signals import worker_shutting_down
from django.db import connection

from studies.jobs.supervise import supervise
from studies.jobs.turns import claim_in_turn

_stopping = threading.Event()


@worker_shutting_down.connect
def _stop_children(**details: Any) -> None:
    _stopping.set()


@shared_task(name="valab.run_job")
def run_job(queue: str) -> None:
    try:
        if not _stopping.is_set() and (job := claim_in_turn(queue)):
            supervise(job, _stopping)
    finally:
        connection.close()
