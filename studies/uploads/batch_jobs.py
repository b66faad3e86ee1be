"""A batch has one job at a time."""

from typing import Any

from django.db import transaction

from processing.errors import InputError
from studies.access.models import User
from studies.files.storage import storage
from studies.jobs.attempt import Attempt
from studies.jobs.declare import JobTask
from studies.jobs.models import Job
from studies.uploads import relay, transfers
from studies.uploads.models import Batch


def check_idle(batch: Batch) -> None:
    if batch.busy:
        raise InputError("These files are being worked on. Wait until that has ended.")


@transaction.atomic
def start_job(batch: Batch, user: User, work: JobTask, title: str, **arguments: Any) -> Job:
    batch = Batch.objects.select_for_update().get(pk=batch.pk)
    check_idle(batch)
    transfers.close(batch)
    batch.job = job = work.enqueue(batch.study, user, title, batch_id=batch.pk, **arguments)
    batch.save()
    return job


def batch_of(attempt: Attempt, batch_id: int) -> Batch:
    """An old job that is tried again must not work on a batch that has moved on."""
    batch = attempt.study.batches.filter(pk=batch_id, job=attempt.job).first()
    if batch is None:
        raise InputError("These files are no longer waiting for this job. See “Add data”.")
    if not storage().hosts_share_disk:
        relay.fetch(batch, attempt.scratch)
    return batch
