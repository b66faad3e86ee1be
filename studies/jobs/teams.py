"""Clearing the parts of a job."""

from django.db import transaction
from django.db.models import QuerySet

from studies.access.models import Study
from studies.files import store
from studies.jobs.models import Job, State, Unit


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
