"""How the server is doing, for whoever looks after it. Of a study it tells only name and size."""

import shutil
from collections import Counter
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.utils import timezone

from studies.access.models import Study
from studies.jobs import heartbeats, lifecycle
from studies.jobs.models import Heartbeat, Job, Queue, State
from studies.jobs.sweeper import cache_entries, cache_limit

PURPOSES = {Queue.PREPARE: "Imports, cleaning and exports", Queue.TRAIN: "Runs"}


@dataclass(frozen=True)
class QueueStatus:
    name: str
    purpose: str
    slots: int
    running: int
    waiting: int
    longest_wait_s: float | None


@dataclass(frozen=True)
class StudyDisk:
    name: str
    files: int
    cache: int


@dataclass(frozen=True)
class Disk:
    studies: list[StudyDisk]  # the largest first
    files: int
    cache: int
    cache_limit: int
    free: int


def processes() -> list[tuple[Heartbeat, bool]]:
    """Each with whether it is alive."""
    alive = set(heartbeats.alive())
    return [(each, each in alive) for each in Heartbeat.objects.all()]


def queues() -> list[QueueStatus]:
    return [_queue_status(queue) for queue in Queue]


def _queue_status(queue: Queue) -> QueueStatus:
    jobs = Job.objects.filter(queue=queue, state=State.QUEUED, whole=None).aggregate(
        waiting=Count("pk"), oldest=Min("created_at")
    )
    oldest = jobs.pop("oldest")
    return QueueStatus(
        queue.value,
        PURPOSES[queue],
        slots=heartbeats.places(queue),
        running=lifecycle.at_work().filter(queue=queue).count(),
        longest_wait_s=(timezone.now() - oldest).total_seconds() if oldest else None,
        **jobs,
    )


def disk() -> Disk:
    cached = Counter[str]()
    for path, status in cache_entries():
        cached[path.parents[1].name] += status.st_size
    sizes = Study.objects.annotate(size=Sum("files__size", default=0))
    studies = [
        StudyDisk(name, size, cached[str(pk)])
        for pk, name, size in sizes.values_list("pk", "name", "size")
    ]
    return Disk(
        sorted(studies, key=lambda study: (-study.files - study.cache, study.name)),
        files=sum(study.files for study in studies),
        cache=cached.total(),
        cache_limit=cache_limit(),
        free=shutil.disk_usage(settings.VALAB_HOME).free,
    )
