"""People take turns, so that one person's sweep starves nobody.

A broker's queue is first come, first served. So a job whose turn it is not goes to the back.
"""

from collections import Counter

from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce

from studies.jobs import lifecycle
from studies.jobs.models import Job


def turn_to_wait_for(job: Job) -> float | None:
    """None if no job deserves a worker more. Otherwise a mark that changes when any job starts.

    First comes whoever has fewest running and was served longest ago. Of their jobs, it is the
    oldest of those with fewest parts running.
    """

    def owners(jobs: QuerySet[Job]) -> list[tuple[int | None, int]]:
        return list(jobs.filter(queue=job.queue).values_list("created_by", Coalesce("whole", "pk")))

    own, waiting = (job.created_by_id, job.whole_id or job.pk), set(owners(lifecycle.ready()))
    if waiting <= {own}:
        return None
    running = owners(lifecycle.at_work())
    by_person, by_job = Counter(person for person, _ in running), Counter(running)
    started = Job.objects.filter(queue=job.queue, started_at__isnull=False)
    served = {
        person: at.timestamp()
        for person, at in started.values_list("created_by").annotate(at=Max("started_at"))
    }

    def rank(owner: tuple[int | None, int]) -> tuple[float, ...]:
        person, whole = owner
        return by_person[person], served.get(person, 0), by_job[owner], whole

    return None if min(waiting | {own}, key=rank) == own else max(served.values(), default=0)
