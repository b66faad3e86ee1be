"""A simulated study that goes through the real import and jobs."""

from django.db import transaction

from studies.access.models import Study
from studies.access.studies import create_study
from studies.intake.importing import import_study
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue

SLUG = "demo"


@transaction.atomic
def ensure_demo() -> None:
    if Study.objects.filter(slug=SLUG).exists():
        return
    study = create_study(
        None,
        "Demo study",
        SLUG,
        description="Simulated people watch generated videos. No real person was recorded.",
        simulated=True,
    )
    build_demo.enqueue(study, None, "Simulate and import the demo study")


@task(Queue.PREPARE)
def build_demo(attempt: Attempt) -> None:
    from processing.simulation import write_demo

    attempt.advance(0, "Simulating people and videos")
    write_demo(folder := attempt.scratch / "demo")
    import_study(attempt, folder)
