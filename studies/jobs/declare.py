"""The one way to declare background work.

@task(Queue.PREPARE)
def count_beats(attempt: Attempt, channel_id: int) -> None:
    ...                          # slow work, reporting through attempt.advance
    with attempt.publishing():
        ...                      # save rows

count_beats.enqueue(study, user, "Count beats", channel_id=channel.pk)

A task has its function's name, whatever its module. Jobs store it, so a new name needs a migration.
Workers import the modules that `labsite/celery.py` lists.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from studies.access.models import Study, User
from studies.jobs import lifecycle
from studies.jobs.models import Job, Queue


@dataclass(frozen=True)
class JobTask:
    function: Callable[..., None]
    queue: Queue

    @property
    def name(self) -> str:
        return self.function.__name__

    def jobs(self, study: Study) -> QuerySet[Job]:
        return study.jobs.filter(task=self.name)

    def create(self, study: Study, user: User | None, title: str, **arguments: Any) -> Job:
        """A job that no worker is told of, for `run_here`. The arguments are stored as JSON."""
        return Job.objects.create(
            study=study,
            created_by=user,
            title=title,
            task=self.name,
            arguments=arguments,
            queue=self.queue,
        )

    def enqueue(self, study: Study, user: User | None, title: str, **arguments: Any) -> Job:
        job = self.create(study, user, title, **arguments)
        lifecycle.send(job)
        return job


TASKS: dict[str, JobTask] = {}


def task(queue: Queue) -> Callable[[Callable[..., None]], JobTask]:
    def register(function: Callable[..., None]) -> JobTask:
        declared = JobTask(function, queue)
        if TASKS.setdefault(declared.name, declared).function.__module__ != function.__module__:
            raise ValueError(f"There are two tasks called {declared.name}.")
        return declared

    return register
