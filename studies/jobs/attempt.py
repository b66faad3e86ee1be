"""What a task is handed: its job, scratch space, progress reports and the right to publish."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Exists

from processing.workspace import Cache, Progress, Workspace
from studies.files.folders import cache_folder, scratch_folder
from studies.files.store import flush_kept
from studies.jobs import lifecycle
from studies.jobs.models import Job, LogLine, State

_REPORT_EVERY_S = 0.4


class Superseded(BaseException):
    """The job was cancelled or handed on. No `except Exception` may swallow it."""


def attempt_folder(job: Job) -> Path:
    return scratch_folder(job.study_id) / f"job-{job.pk}-{job.attempt}"


def reconnect_if_cut_off() -> None:
    """After a restart of the database, waits for it for as long as the job's lease could last."""
    if connection.vendor == "sqlite" or connection.in_atomic_block:
        return
    if connection.connection and not connection.is_usable():
        connection.close()
    deadline = time.monotonic() + settings.VALAB_LEASE_S
    while not connection.connection and time.monotonic() < deadline:
        try:
            connection.ensure_connection()
        except OperationalError:
            time.sleep(0.5)


class Attempt(Progress):
    def __init__(self, job: Job, echo: bool = False, memory: dict[str, Any] | None = None) -> None:
        self.job = job
        self.study = job.study
        self.scratch = attempt_folder(job)
        self.on_publish: list[Callable[[], object]] = []  # a wrapping task's own last writes
        self.memory = {} if memory is None else memory  # lasts for the job's parts in this process
        self._done_before = job.progress  # by its parts
        self._echo = echo
        self._reported_at = -math.inf
        self._thread = threading.current_thread()

    @property
    def workspace(self) -> Workspace:
        cache = Cache(cache_folder(self.study.pk), self.scratch)
        return Workspace(cache, self, thread_budget(lifecycle.at_work().count()))

    def advance(self, fraction: float, activity: str) -> None:
        self.job.progress, self.job.activity = min(max(fraction, self._done_before), 1), activity
        self._report()

    def point(self, curve: str, value: float) -> None:
        if math.isfinite(value):
            self.job.curves.setdefault(curve, []).append(float(value))
            self._report()

    def log(self, message: str) -> None:
        with self._database(), self.writing():
            if not (self._done_before and self.job.log.filter(text=message).exists()):
                LogLine.objects.create(job=self.job, text=message)
        if self._echo:
            print(message, file=sys.stderr)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that only the current attempt can enter, for a batch's partial results."""
        reconnect_if_cut_off()
        with transaction.atomic():
            if not lifecycle.renew(self.job):
                raise Superseded
            yield
            flush_kept()

    @contextmanager
    def publishing(self, message: str = "", result_url: str = "") -> Iterator[None]:
        """The last transaction: the results and the job's end are saved together, once."""
        with self.writing():
            yield
            for write in self.on_publish:
                write()
            lifecycle.held(self.job).update(result_url=result_url, curves=self.job.curves)
            lifecycle.end(self.job, State.DONE, message)

    def _report(self) -> None:
        if time.monotonic() - self._reported_at < _REPORT_EVERY_S:
            return
        self._reported_at = time.monotonic()
        job = self.job
        curves = {name: list(values) for name, values in list(job.curves.items())}
        with self._database():
            reconnect_if_cut_off()
            if not lifecycle.held(job).update(
                progress=job.progress, activity=job.activity, curves=curves
            ):
                raise Superseded
            if job.whole and curves:  # it shows those of its first running part
                earlier = job.whole.parts.filter(state=State.RUNNING, pk__lt=job.pk)
                lifecycle.waiting_for(job).filter(~Exists(earlier)).update(curves=curves)
        if self._echo and sys.stderr.isatty():
            print(f"{job.progress:4.0%} {job.activity}\033[K", end="\r", file=sys.stderr)

    @contextmanager
    def _database(self) -> Iterator[None]:
        """A pool's threads report too, and nothing else would close their connections."""
        try:
            yield
        finally:
            if threading.current_thread() is not self._thread:
                connection.close()


def thread_budget(jobs_at_once: int) -> int:
    from joblib import cpu_count  # knows about containers' limits

    return settings.VALAB_JOB_THREADS or max(1, cpu_count() // max(1, jobs_at_once))
