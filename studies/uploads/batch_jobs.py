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

BUSY = "These files are being worked on. Wait until that has ended."


@transaction.atomic
def start_job(batch: Batch, user: User, work: JobTask, title: str, **arguments: Any) -> Job:
    batch = Batch.objects.select_for_update().get(pk=batch.pk)
    if batch.busy:
        raise InputError(BUSY)
    transfers.close(batch)
    batch.job = job = work.enqueue(batch.study, user, title, batch_id=batch.pk, **arguments)
    batch.save()
    return job


def start_survey(batch: Batch, user: User) -> Job:
    from studies.uploads.batch_survey import survey

    return start_job(batch, user, survey, "Look through the uploaded files")


def start_adding(batch: Batch, user: User) -> Job:
    from studies.uploads.add_batch import add_batch

    if not batch.file_sets.exists():  # the job would find nothing to add, and erase the batch
        raise InputError("Survey the files first: on the page, choose “Review files”.")
    return start_job(batch, user, add_batch, "Add files to the study")


def batch_of(attempt: Attempt, batch_id: int) -> Batch:
    """An old job that is tried again must not work on a batch that has moved on."""
    batch = attempt.study.batches.filter(pk=batch_id, job=attempt.job).first()
    if batch is None:
        raise InputError("These files are no longer waiting for this job. See “Add data”.")
    if not storage().hosts_share_disk:
        relay.fetch(batch, attempt.scratch)
    return batch
