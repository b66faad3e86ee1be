"""A job and its assistants, taking units of work from one list in the database.

The job itself can do every unit, so an assistant may come late, leave or die at no cost but time.
"""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from processing.evaluation.spreading import Team
from studies.access.models import Study
from studies.files import store
from studies.jobs import heartbeats, lifecycle
from studies.jobs.attempt import Attempt, Superseded
from studies.jobs.declare import JobTask
from studies.jobs.models import ACTIVE, Job, State, Unit

MOST_ASSISTANTS = 7
_FREE_WORKER_ANSWERS_IN = timedelta(seconds=2)
_LOOK_EVERY_S = 0.2


def assistants_available(job: Job) -> int:
    """None from a lone worker, whose jobs already share its cores, and none for a command."""
    workers = heartbeats.serving(job.queue)
    if len(workers) < 2 or lifecycle.kept_here.get() is not None:
        return 0
    return min(sum(worker.slots for worker in workers) - 1, MOST_ASSISTANTS)


def recruit(attempt: Attempt, assist: JobTask, inputs: str, count: int) -> None:
    """Queues `assist(attempt, inputs)` until the job has `count` assistants for these inputs."""
    job = attempt.job
    with attempt.writing():
        job.assistants.filter(state__in=ACTIVE).exclude(arguments__inputs=inputs).update(
            state=State.CANCELLED
        )
        for _ in range(count - job.assistants.filter(state__in=ACTIVE).count()):
            assistant = assist.create(job.study, None, f"Assist job {job.pk}", inputs=inputs)
            job.assistants.add(assistant)
            lifecycle.send(assistant)


@transaction.atomic
def disband(jobs: QuerySet[Job]) -> None:
    """Stops and removes the jobs' assistants, and erases their stored answers."""
    assistants, units = Job.objects.filter(assists__in=jobs), Unit.objects.filter(job__in=jobs)
    assistants.update(state=State.CANCELLED)  # waits for any that is writing, and bars the rest
    studies = list(Study.objects.filter(pk__in=units.values("job__study")))
    units.delete()
    assistants.delete()
    for study in studies:
        store.release_unused(study)


@dataclass
class JobTeam(Team):
    attempt: Attempt
    inputs: str  # members share a unit only if they agree on this digest

    @property
    def leads(self) -> bool:
        return self.attempt.job.assists_id is None

    def has_work(self, stage: str) -> bool:
        return self._free(stage).exists() or not self._units(stage).exists()

    def take(self, stage: str, count: int, most: int) -> list[int]:
        job = self.attempt.job
        if not self.leads:
            self._give_way()
        with self.attempt.writing():
            if not self._units(stage).exists():
                shared = {"job_id": self._job_id, "inputs": self.inputs, "stage": stage}
                units = [Unit(number=number, **shared) for number in range(count)]
                Unit.objects.bulk_create(units, ignore_conflicts=True)
            free = self._free(stage).select_for_update(skip_locked=True)
            taken = list(free.values_list("number", flat=True)[:most])
            self._units(stage).filter(number__in=taken).update(
                holder=job.pk, holder_attempt=job.attempt
            )
        return taken

    def finish(self, stage: str, number: int, answer: bytes | None = None) -> None:
        staged = None
        if answer is not None:
            (path := self.attempt.scratch / uuid.uuid4().hex).write_bytes(answer)
            staged = store.stage(path, "answer")
        unit = self._units(stage).filter(number=number)
        with self.attempt.writing():
            if unit.filter(done=False).update(done=True) and staged:
                unit.update(answer=store.keep(self.attempt.study, staged))

    def finished(self, stage: str) -> set[int]:
        return set(self._units(stage).filter(done=True).values_list("number", flat=True))

    def answers(self, stage: str, numbers: Collection[int]) -> dict[int, bytes]:
        units = self._units(stage).filter(number__in=numbers).select_related("answer")
        return {unit.number: unit.answer.path.read_bytes() for unit in units if unit.answer}

    def wait(self) -> None:
        time.sleep(_LOOK_EVERY_S)

    @property
    def _job_id(self) -> int:
        return self.attempt.job.assists_id or self.attempt.job.pk

    def _units(self, stage: str) -> QuerySet[Unit]:
        return Unit.objects.filter(job=self._job_id, inputs=self.inputs, stage=stage)

    def _free(self, stage: str) -> QuerySet[Unit]:
        holder = Job.objects.filter(
            pk=OuterRef("holder"),
            attempt=OuterRef("holder_attempt"),
            state=State.RUNNING,
            lease_until__gt=Now(),
        )
        return self._units(stage).filter(~Exists(holder), done=False)

    def _give_way(self) -> None:
        """To any ordinary job that no worker was free for. The assistant queues again behind it."""
        job = self.attempt.job
        waiting = Job.objects.filter(
            queue=job.queue,
            state=State.QUEUED,
            assists=None,
            sent_at__lt=Now() - _FREE_WORKER_ANSWERS_IN,
        )
        if waiting.exists():
            with transaction.atomic():
                lifecycle.requeue(job, "Another job was waiting.")
            raise Superseded
