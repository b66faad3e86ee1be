"""The one way to declare background work.

@task(Queue.PREPARE)
def count_beats(attempt: Attempt, channel_id: int) -> None:
    ...                          # slow work, reporting through attempt.advance
    with attempt.publishing():
        ...                      # save rows

count_beats.enqueue(study, user, "Count beats", channel_id=channel.pk)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from studies.access.models import Study, User
from studies.jobs import lifecycle
from studies.jobs.models import Job, Queue


@dataclass(frozen=True)
class JobTask:
    function: Callable[..., None]
    queue: Queue

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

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


def task(queue: Queue) -> Callable[[Callable[..., None]], JobTask]:
    return lambda function: JobTask(function, queue)
