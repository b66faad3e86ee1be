"""Every change of a job's state. Each is one conditional UPDATE, so repeats and races are safe."""

import logging
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from studies.jobs.models import ACTIVE, Job, LogLine, State

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# Set by a command that has no workers to count on: it collects the jobs and runs them itself.
kept_here: ContextVar[list[Job] | None] = ContextVar("kept_here", default=None)
_FRESH: dict[str, Any] = {
    "state": State.QUEUED,
    "progress": 0,
    "activity": "",
    "curves": {},
    "message": "",
    "sent_at": None,
    "started_at": None,
    "ended_at": None,
}
_ENDED: dict[str, Any] = {"activity": "", "ended_at": Now()}


def send(job: Job) -> None:
    """Tells the workers once the transaction commits. If that fails, the sweeper tries again."""
    if (kept := kept_here.get()) is not None:
        kept.append(job)
        return

    def publish() -> None:
        row = Job.objects.filter(pk=job.pk)
        row.update(sent_at=Now())  # first, because workers take only jobs that have been sent
        try:
            app = import_string(settings.VALAB_CELERY_APP)
            app.send_task("valab.run_job", [job.queue], queue=job.queue)
        except Exception as error:
            row.update(sent_at=None)
            logger.warning("Job %s could not be sent to the broker yet: %s", job.pk, error)

    transaction.on_commit(publish)


@transaction.atomic
def claim(job_id: int) -> Job | None:
    """The job, if this call is the one that gets to run it."""
    claimed = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
        state=State.RUNNING, attempt=F("attempt") + 1, started_at=Now(), lease_until=_lease_end()
    )
    return Job.objects.select_related("study").get(pk=job_id) if claimed else None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this attempt is the current one."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=State.RUNNING)


def renew(job: Job) -> bool:
    return bool(held(job).update(lease_until=_lease_end()))


def end(job: Job, state: State, message: str = "") -> bool:
    progress = 1 if state == State.DONE else F("progress")
    return bool(held(job).update(state=state, message=message, progress=progress, **_ENDED))


@transaction.atomic
def lose(job: Job, reason: str) -> None:
    """An attempt died without a word: try again, but not for ever."""
    if job.losses + 1 >= MAX_ATTEMPTS:
        end(job, State.FAILED, f"{reason} It was tried {MAX_ATTEMPTS} times.")
    else:
        requeue(job, reason, losses=job.losses + 1)


def requeue(job: Job, reason: str, **changes: Any) -> None:
    if held(job).update(**_FRESH, **changes):
        LogLine.objects.create(job=job, text=f"{reason} Starting again.")
        send(job)


def cancel(job: Job) -> None:
    Job.objects.filter(pk=job.pk, state__in=ACTIVE).update(state=State.CANCELLED, **_ENDED)
    job.assistants.filter(state__in=ACTIVE).update(state=State.CANCELLED, **_ENDED)


def retry(job: Job) -> None:
    unfinished = Job.objects.filter(pk=job.pk).exclude(state__in=[*ACTIVE, State.DONE])
    if unfinished.update(**_FRESH, losses=0):
        LogLine.objects.create(job=job, text="Trying again.")
        send(job)


def _lease_end() -> Combinable:
    # The database's clock, because the workers' hosts may disagree.
    return Now() + timedelta(seconds=settings.VALAB_LEASE_S)
