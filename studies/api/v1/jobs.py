from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from studies.api.v1.conventions import EDITOR, STUDY, StudyRequest, paged
from studies.jobs import lifecycle
from studies.jobs.models import State

router = Router(tags=["Jobs"])
_JOBS = STUDY + "/jobs"


class JobOut(Schema):
    id: int
    title: str
    state: State
    is_active: bool = Field(description="Poll until this is false.")
    progress: float = Field(description="From 0 to 1.")
    activity: str
    remaining_s: float | None
    message: str = Field(description="If it failed, what to change.")
    created_at: datetime
    ended_at: datetime | None


class JobWithLog(JobOut):
    log: list[str] = Field(description="Notes, such as on files that were skipped.")

    @staticmethod
    def resolve_log(job: Any) -> list[str]:
        return list(job.log.values_list("text", flat=True))


@router.get(_JOBS, response=list[JobOut], url_name="jobs")
@paged
def list_jobs(request: StudyRequest, slug: str) -> Any:
    """The newest first."""
    return request.study.jobs.filter(whole=None).defer("curves", "arguments").order_by("-pk")


@router.get(_JOBS + "/{int:job_id}", response=JobWithLog, url_name="job")
def get_job(request: StudyRequest, slug: str, job_id: int) -> Any:
    return get_object_or_404(request.study.jobs, pk=job_id)


@router.post(_JOBS + "/{int:job_id}/cancel", response=JobOut, auth=EDITOR, url_name="cancel")
def cancel_job(request: StudyRequest, slug: str, job_id: int) -> Any:
    """A job that has ended stays as it is."""
    lifecycle.cancel(job := get_object_or_404(request.study.jobs, pk=job_id))
    job.refresh_from_db()
    return job
