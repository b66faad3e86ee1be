"""One study as a zip that another lab can restore."""

from pathlib import Path

from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import BaseModel, Field

from processing.workspace import Progress
from studies.access import audit
from studies.access.models import AuditEntry, Study, User
from studies.archives import bundles
from studies.archives.inventory import Row, Table, archived_tables, columns, rows_of
from studies.archives.write_rows import dump
from studies.collection.models import RatingLink
from studies.exports.prepared import publish
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Job, LogLine, Queue
from studies.runs.models import Run

KIND = "archive"
_HIGHEST_NUMBER = 10**9


class About(BaseModel):
    name: str = Field(min_length=1, max_length=120, pattern=r"^[^\x00]*$")
    description: str = Field(max_length=10_000, pattern=r"^[^\x00]*$")
    time_zone: str
    simulated: bool
    last_run_number: int = Field(0, ge=0, le=_HIGHEST_NUMBER)
    last_analysis_number: int = Field(0, ge=0, le=_HIGHEST_NUMBER)
    seals: list[str]  # of the saved models that the exporting lab trusts


def seal(sha256: str) -> str:
    """What only this lab can write about a saved model."""
    return salted_hmac("saved model", sha256, algorithm="sha256").hexdigest()


def without_access(model: Table, row: Row) -> Row:
    """Accounts and links belong to a lab, and a job's orders mean something only there."""
    row |= {field.attname: None for field in columns(model) if field.related_model is User}
    if model is RatingLink:
        row["token_digest"] = None
    if model is Job:
        row |= {"task": "", "arguments": {}, "result_url": "", "lease_until": None}
        row["whole_id"] = None
    return row


def write_archive(study: Study, path: Path, scratch: Path, progress: Progress) -> None:
    names = dict(User.objects.values_list("pk", "name"))

    def portable(model: Table, row: Row) -> Row:
        if model is AuditEntry and row["actor_id"] in names:
            row["detail"] = f"{row['detail']} (by {names[row['actor_id']]})".strip()
        if model is Run:
            # Runs come in order, so a source that has not been seen is another study's.
            row["source_id"] = row["source_id"] if row["source_id"] in runs else None
            runs.add(row["id"])
        return without_access(model, row)

    def about() -> dict[str, object]:
        trusted = study.runs.exclude(model=None).values_list("model__sha256", flat=True)
        described = {name: getattr(study, name) for name in About.model_fields if name != "seals"}
        return described | {"seals": [seal(str(each)) for each in trusted]}

    runs: set[int] = set()
    tables = {model: rows_of(model, study) for model in archived_tables()}
    tables[Job] = tables[Job].filter(whole=None, download=None)
    tables[LogLine] = tables[LogLine].filter(job__in=tables[Job])
    bundles.write(path, dump(tables, scratch, progress, portable), KIND, about)


@task(Queue.PREPARE)
def export_study(attempt: Attempt) -> None:
    study, path = attempt.study, attempt.scratch / "archive.zip"
    write_archive(study, path, attempt.scratch, attempt.part(0, 0.9))
    user = attempt.job.created_by
    attempt.on_publish.append(lambda: audit.record(study, user, "Exported the study"))
    page_url = reverse("withdrawal:overview", args=[study.slug])
    publish(attempt, path, f"{study.slug}-{timezone.localdate()}.zip", page_url)
