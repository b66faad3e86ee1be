"""A worker's side of a job: run it in a child process, hold its lease, and stop it when told.

A child of its own gives a job's memory back when it ends, lets it be cancelled at any moment,
and keeps its crash from taking the worker along. It stays for the job's other parts, with what it
has loaded. An idle worker starts the next child early, so that no job waits for imports.
"""

import logging
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection

from studies.jobs import lifecycle
from studies.jobs.attempt import attempt_folder
from studies.jobs.models import Job, State

logger = logging.getLogger(__name__)
_WATCH_EVERY_S = 0.25


class JobProcess:
    def __init__(self, queues: Sequence[str]) -> None:
        command = [sys.executable, "-P", "-m", "django", "perform_job", *queues]
        self.process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        # A job and when it started. One that starts again must read its data again.
        self.serves: tuple[int, datetime | None] | None = None
        self.busy = False

    def perform(self, job: Job) -> bool:
        """False if the process died."""
        process: Any = self.process
        with suppress(OSError):
            process.stdin.write(f"{job.pk} {job.attempt}\n".encode())
            return bool(process.stdout.readline())
        return False

    def is_wanted(self) -> bool:
        if self.serves is None:
            return True
        running = Job.objects.filter(pk=self.serves[0], state=State.RUNNING)
        return self.serves in running.values_list("pk", "started_at")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Supervisor:
    def __init__(self, queues: Sequence[str]) -> None:
        self.queues = queues
        self.stopping = threading.Event()
        self._children: list[JobProcess] = []
        self._lock = threading.Lock()

    def run(self, job: Job) -> None:
        child = self._take(job.whole or job)
        try:
            self._watch(job, child)
        finally:
            child.busy = False
        shutil.rmtree(attempt_folder(job), ignore_errors=True)
        # Neither call changes a job that has ended, been cancelled or handed out parts.
        if self.stopping.is_set():
            lifecycle.requeue(job, "The worker was stopped.")
        else:
            lifecycle.lose(job, "The job's process died, which usually means too little memory.")
        self.tidy()

    def tidy(self) -> None:
        with self._lock:
            for child in self._idle():
                if self.stopping.is_set() or not child.is_wanted():
                    child.kill()
            self._idle()
            if not self._children and not self.stopping.is_set():
                self._children.append(JobProcess(self.queues))

    def _take(self, whole: Job) -> JobProcess:
        serves = (whole.pk, whole.started_at)
        with self._lock:
            idle = self._idle()
            child = next((each for each in idle if each.serves in (serves, None)), None)
            if child is None:
                if idle:  # so that there are never more children than places
                    idle[0].kill()
                self._children.append(child := JobProcess(self.queues))
            child.serves, child.busy = serves, True
            return child

    def _idle(self) -> list[JobProcess]:
        """Also forgets the dead."""
        self._children = [child for child in self._children if child.process.poll() is None]
        return [child for child in self._children if not child.busy]

    def _watch(self, job: Job, child: JobProcess) -> None:
        # One that has published may still be tidying up, and is left to finish.
        states = [State.RUNNING, State.DONE]
        own = Job.objects.filter(pk=job.pk, attempt=job.attempt, state__in=states)
        renewed_at = time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            performing = pool.submit(child.perform, job)
            while not wait([performing], _WATCH_EVERY_S).done:
                try:
                    if self.stopping.is_set() or not own.exists():
                        child.kill()
                    elif time.monotonic() - renewed_at > settings.VALAB_LEASE_S / 4:
                        lifecycle.renew(job)
                        renewed_at = time.monotonic()
                except DatabaseError:
                    logger.warning("Job %s cannot reach the database; it carries on", job.pk)
                    connection.close()
        if not performing.result():
            child.kill()
