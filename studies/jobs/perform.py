"""Doing a claimed job's work in this process."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection

from processing.errors import InputError
from studies.files import disk
from studies.files.bucket import BucketError
from studies.jobs import lifecycle
from studies.jobs.attempt import Attempt, Superseded, reconnect_if_cut_off
from studies.jobs.declare import TASKS
from studies.jobs.models import FAULTY, Job, State

logger = logging.getLogger(__name__)


def perform(job: Job, echo: bool = False, memory: dict[str, Any] | None = None) -> None:
    if faulty := job.parts.filter(state__in=FAULTY).first():
        lifecycle.end(job, State(faulty.state), faulty.message)
        return
    attempt = Attempt(job, echo, memory)
    try:
        attempt.scratch.mkdir(parents=True, exist_ok=True)
        TASKS[job.task].function(attempt, **job.arguments)
        outcome: tuple[State, str] | None = (State.DONE, "")
    except Superseded:
        return
    except Exception as error:
        outcome = None if _lost_the_database(error) else _explain(job, error)
    finally:
        shutil.rmtree(attempt.scratch, ignore_errors=True)
    reconnect_if_cut_off()
    if outcome:
        lifecycle.end(job, *outcome)
    else:
        lifecycle.lose(job, "The database stopped answering.")


def _lost_the_database(error: Exception) -> bool:
    """Or lost to another transaction in a deadlock. Neither is the job's fault."""
    on_a_server = connection.vendor != "sqlite"
    return isinstance(error, OperationalError) and on_a_server and not disk.is_full(error)


def _explain(job: Job, error: Exception) -> tuple[State, str]:
    if disk.is_full(error):
        return State.FAILED, disk.DISK_FULL
    if isinstance(error, InputError | BucketError):
        return State.FAILED, str(error)
    if isinstance(error, MemoryError):
        return State.FAILED, "The job ran out of memory. Use less data or a larger machine."
    logger.error("Job %s errored", job.pk, exc_info=error)
    return State.ERRORED, "VA Lab hit a fault of its own. The server's log has the details."


@contextmanager
def jobs_run_here() -> Iterator[None]:
    """For commands: the jobs queued inside, and those that they queue, run here as it closes.

    Raises InputError unless the first of them succeeds.
    """
    waiting: list[Job] = []
    token = lifecycle.kept_here.set(waiting)
    try:
        yield
        for job in waiting:
            if claimed := lifecycle.claim(job.pk):
                _perform_with_heartbeat(claimed)
            job.refresh_from_db()
            if job.state != State.DONE and job is waiting[0]:
                raise InputError(job.message or f"“{job.title}” is {job.state}.")
            if job.can_retry:
                logger.warning("%s: %s", job, job.message)
    finally:
        lifecycle.kept_here.reset(token)


def run_here(job: Job) -> Job:
    with jobs_run_here():
        lifecycle.send(job)
    return job


def _perform_with_heartbeat(job: Job) -> None:
    finished = threading.Event()
    heart = threading.Thread(target=_beat, args=(job, finished), daemon=True)
    heart.start()
    try:
        perform(job, echo=True)
    except KeyboardInterrupt:
        lifecycle.cancel(job)
        raise
    finally:
        finished.set()
        heart.join()


def _beat(job: Job, finished: threading.Event) -> None:
    while not finished.wait(settings.VALAB_LEASE_S / 4):
        try:
            lifecycle.renew(job)
        except DatabaseError:
            logger.warning("Job %s could not renew its lease", job.pk)
        finally:
            connection.close()
