"""Every change of a job's state. Each is one conditional UPDATE, so repeats and races are safe."""

from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce, Now

from studies.access.models import Study
from studies.files.store import release_unused
from studies.jobs import messages
from studies.jobs.models import ACTIVE, FAULTY, Job, LogLine, State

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
_WAITING = Q(state=State.RUNNING, lease_until=None)


def send(job: Job) -> None:
    if (kept := kept_here.get()) is not None:
        kept.append(job)
    else:
        messages.send(job)


def ready() -> QuerySet[Job]:
    """Jobs that want a worker: queued ones, and those with no more to wait for from their parts."""
    parts = Job.objects.filter(whole=OuterRef("pk"))
    over = ~Exists(parts.filter(state__in=ACTIVE)) | Exists(parts.filter(state__in=FAULTY))
    return Job.objects.filter(Q(state=State.QUEUED) | (_WAITING & over))


def at_work() -> QuerySet[Job]:
    return Job.objects.filter(state=State.RUNNING, lease_until__isnull=False)


def waiting_for(part: Job) -> QuerySet[Job]:
    return Job.objects.filter(_WAITING, pk=part.whole_id or 0)


@transaction.atomic
def claim(job_id: int) -> Job | None:
    """The job, if this call is the one that gets to run it."""
    wanted = ready().filter(pk=job_id)
    claimed = wanted.update(
        state=State.RUNNING,
        attempt=F("attempt") + 1,
        started_at=Coalesce("started_at", Now()),
        lease_until=_lease_end(),
    )
    return Job.objects.select_related("study", "whole").get(pk=job_id) if claimed else None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this attempt is the current one."""
    return at_work().filter(pk=job.pk, attempt=job.attempt)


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
        again = "Starting that part again." if job.whole_id else "Starting again."
        LogLine.objects.create(job_id=job.whole_id or job.pk, text=f"{reason} {again}")
        send(job)


def cancel(job: Job) -> None:
    for jobs in (Job.objects.filter(pk=job.pk), job.parts):
        jobs.filter(state__in=ACTIVE).update(state=State.CANCELLED, **_ENDED)


@transaction.atomic
def retry(job: Job) -> None:
    unfinished = Job.objects.filter(pk=job.pk).exclude(state__in=[*ACTIVE, State.DONE])
    if unfinished.update(**_FRESH, losses=0):
        drop_parts(Job.objects.filter(pk=job.pk))
        LogLine.objects.create(job=job, text="Trying again.")
        send(job)


@transaction.atomic
def drop_parts(jobs: QuerySet[Job]) -> None:
    """Stops and removes the jobs' parts, and erases their stored answers."""
    parts = Job.objects.filter(whole__in=jobs)
    parts.update(state=State.CANCELLED)  # waits for any that is writing, and bars the rest
    studies = list(Study.objects.filter(pk__in=parts.values("study")))
    parts.delete()
    for study in studies:
        release_unused(study)


def _lease_end() -> Combinable:
    # The database's clock, because the workers' hosts may disagree.
    return Now() + timedelta(seconds=settings.VALAB_LEASE_S)
