"""Each declared task as a Celery task."""

from celery import Celery
from celery.exceptions import Ignore
from django.db import close_old_connections

from studies.jobs import lifecycle, messages
from studies.jobs.declare import TASKS
from studies.jobs.models import Job, State
from studies.jobs.supervise import Supervisor
from studies.jobs.turns import turn_to_wait_for


def register_tasks(app: Celery, supervisor: Supervisor) -> None:
    def receive(job_id: int, waited_for: float | None = None) -> None:
        close_old_connections()
        job = None if supervisor.stopping.is_set() else claim_in_turn(job_id, waited_for)
        if job:
            supervisor.run(job)
        # A chord counts each return, so only the one message that finished a part may return.
        if not job or not Job.objects.filter(pk=job_id, attempt=job.attempt, state=State.DONE):
            raise Ignore

    app.loader.import_default_modules()
    for name in TASKS:
        app.task(receive, name=name)


def claim_in_turn(job_id: int, waited_for: float | None = None) -> Job | None:
    """It waits once for each turn, in case the message of the job whose turn it is was lost."""
    job = lifecycle.ready().filter(pk=job_id).first()
    if job and (turn := turn_to_wait_for(job)) not in (None, waited_for):
        messages.send(job, waited_for=turn)
        return None
    return job and lifecycle.claim(job_id)
