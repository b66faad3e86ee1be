"""Whose job goes next. People take turns, so that one person's sweep starves nobody."""

from django.db.models import Count, F, Max, Min, Q, QuerySet

from studies.jobs import lifecycle
from studies.jobs.models import Job, State


def claim_in_turn(queue: str) -> Job | None:
    """A message is a ticket for its queue. Every job has one, so every job gets a worker."""
    jobs = Job.objects.filter(queue=queue)
    # An assistant gets only a worker that no other job wants.
    while job_id := _next_in(jobs.filter(assists=None)) or _next_in(jobs.exclude(assists=None)):
        if job := lifecycle.claim(job_id):
            return job
    return None


def _next_in(jobs: QuerySet[Job]) -> int | None:
    """The oldest job of whoever has fewest running and was served longest ago."""
    people = jobs.values("created_by").annotate(
        running=Count("pk", filter=Q(state=State.RUNNING)),
        served_at=Max("started_at"),
        oldest=Min("pk", filter=Q(state=State.QUEUED, sent_at__isnull=False)),
    )
    waiting = people.filter(oldest__isnull=False)
    order = ("running", F("served_at").asc(nulls_first=True), "oldest")
    return next((person["oldest"] for person in waiting.order_by(*order)[:1]), None)
