"""A worker's side of a job: run it in a child process, hold its lease, and stop it when told.

A child of its own gives a job's memory back when it ends, lets it be cancelled at any moment,
and keeps its crash from taking the worker along.
"""

import logging
import os
import shutil
import subprocess
import sys
import threading
import time

from django.conf import settings
from django.db import DatabaseError, connection

from studies.jobs import lifecycle
from studies.jobs.attempt import attempt_folder
from studies.jobs.lifeline import LIFELINE
from studies.jobs.models import Job, State

logger = logging.getLogger(__name__)
_WATCH_EVERY_S = 0.25


def supervise(job: Job, stopping: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", "django", "perform_job", str(job.pk), str(job.attempt)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | LIFELINE) as child:
        own, renewed_at = Job.objects.filter(pk=job.pk, attempt=job.attempt), time.monotonic()
        while child.poll() is None and not stopping.wait(_WATCH_EVERY_S):
            try:
                # One that has published may still be tidying up, and is left to finish.
                if not own.filter(state__in=[State.RUNNING, State.DONE]).exists():
                    break
                if time.monotonic() - renewed_at > settings.VALAB_LEASE_S / 4:
                    lifecycle.renew(job)
                    renewed_at = time.monotonic()
            except DatabaseError:
                logger.warning("Job %s cannot reach the database; it carries on", job.pk)
                connection.close()
        child.kill()
    shutil.rmtree(attempt_folder(job), ignore_errors=True)
    # Neither call changes a job that has ended or been cancelled.
    if stopping.is_set():
        lifecycle.requeue(job, "The worker was stopped.")
    else:
        lifecycle.lose(job, "The job's process died, which usually means too little memory.")
