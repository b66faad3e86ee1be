"""Downloads that take a job to make, and wait on the server until they are replaced."""

from pathlib import Path

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponseBase

from processing.errors import InputError
from studies.access import audit
from studies.access.models import Study, User
from studies.access.permissions import Request
from studies.access.tokens import digest
from studies.catalog.models import Participant, Trial
from studies.exports.models import PreparedDownload
from studies.files.responses import file_response
from studies.files.store import keep, release_unused, stage
from studies.jobs import lifecycle
from studies.jobs.attempt import Attempt
from studies.jobs.declare import JobTask
from studies.jobs.models import Job
from studies.pages.conventions import go_back
from studies.recordings.models import Channel


def latest(study: Study, kind: str) -> PreparedDownload | None:
    """None once anyone's consent or an exclusion has changed, since the file would not show it."""
    download = study.downloads.select_related("job", "file").filter(kind=kind).first()
    return download if download and download.left_out == _left_out(study) else None


def _left_out(study: Study) -> str:
    rows = (
        study.participants.exclude(consent=Participant.Consent.GIVEN),
        study.participants.exclude(excluded_reason=""),
        Trial.objects.of(study).exclude(excluded_reason=""),
        Channel.objects.of(study).exclude(excluded_reason=""),
    )
    return digest(repr([sorted(each.values_list("pk", flat=True)) for each in rows]))


@transaction.atomic
def prepare(study: Study, user: User | None, kind: str, work: JobTask, title: str) -> Job:
    """Queues `work`, which ends with `publish`, unless it is already on its way."""
    study.lock()
    if (earlier := latest(study, kind)) and earlier.job.is_active:
        return earlier.job
    discard_prepared(study, kind)
    job = work.enqueue(study, user, title)
    study.downloads.create(kind=kind, job=job, left_out=_left_out(study))
    return job


def publish(attempt: Attempt, path: Path, name: str, page_url: str) -> None:
    """`path` is in the attempt's scratch folder, and `page_url` offers the download."""
    staged, download = stage(path, name), attempt.study.downloads.filter(job=attempt.job)
    with attempt.publishing(result_url=page_url):
        if not download.exists():  # an old job that was tried again
            raise InputError("This download was replaced or erased. Prepare it again.")
        download.update(file=keep(attempt.study, staged))


@transaction.atomic
def discard_prepared(study: Study, kind: str | None = None) -> None:
    """Of every kind by default: they hold everyone, so a withdrawal must take them all."""
    downloads = study.downloads.filter(kind=kind) if kind else study.downloads.all()
    for download in downloads.select_related("job"):
        lifecycle.cancel(download.job)
    downloads.delete()
    release_unused(study)


def prepared_response(request: Request, study: Study, kind: str) -> HttpResponseBase:
    """For a view that has authorised the user."""
    download = latest(study, kind)
    if download is None or download.file is None:
        messages.info(request, "That file is not ready, or is out of date. Prepare it again.")
        return go_back(request, study)
    audit.record(study, request.user, "Downloaded the study", download.file.name)
    return file_response(request, download.file)
