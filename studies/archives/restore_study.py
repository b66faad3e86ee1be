"""Restoring an archive into an empty study."""

import uuid
from collections.abc import Iterable
from pathlib import Path
from zoneinfo import available_timezones

from django.db import transaction
from pydantic import ValidationError

from processing.errors import InputError
from processing.readers import limits
from studies.access import audit
from studies.access.models import AuditEntry, Study, User
from studies.analyses.analysis_job import execute_analysis
from studies.analyses.models import Analysis
from studies.archives import bundles, study_archive
from studies.archives.inventory import Row, Table, archived_tables, columns, rows_of
from studies.archives.models import HeldModel
from studies.archives.read_rows import Loader
from studies.archives.soundness import check_contents
from studies.catalog.models import Participant
from studies.files.models import StoredFile
from studies.jobs.attempt import Attempt
from studies.jobs.declare import JobTask, task
from studies.jobs.models import ACTIVE, Job, LogLine, Queue, State
from studies.runs.models import Run
from studies.runs.run_job import execute_run
from studies.sharing.guest_memory import adopt_memory

_NOT_CONTENTS = (AuditEntry, Job, LogLine, StoredFile)


def restore(attempt: Attempt, source: Path) -> None:
    study, tables = attempt.study, archived_tables()
    with bundles.reading(source) as bundle:
        about = _about(bundle)
        _refuse_unless_empty(study, tables)
        if source.is_file():
            limits.check_unpacked_size(source.name, source.stat().st_size, bundle.unpacked_size)
        loader = Loader(bundle, tables, attempt.scratch, as_it_was=False)
        loader.unpack(attempt.part(0, 0.9))
    attempt.advance(0.9, "Restoring the study")
    summary = f"Restored the archive of {bundle.manifest.written_at:%d %B %Y}."
    with loader.undone_on_failure(), attempt.publishing(summary, study.get_absolute_url()):
        _describe(Study.objects.select_for_update().get(pk=study.pk), about)
        _refuse_unless_empty(study, tables)
        loader.ids[Study] = {study.pk: study.pk}
        # The audit log comes last, since it names participants by id without a foreign key.
        for model in sorted(tables, key=lambda model: model is AuditEntry):
            loader.load(model, lambda model, row: _adopted(model, row, study, loader))
        try:
            check_contents(study)
        except InputError as error:
            raise bundle.damaged(str(error)) from None
        adopt_memory(study, loader.ids[Participant])
        if held := _settle_runs(study, set(about.seals)):
            attempt.log(f"Saved models from another lab, held until trusted in “Custody”: {held}.")
        audit.record(study, attempt.job.created_by, "Restored an archive", summary)


def _about(bundle: bundles.Bundle) -> study_archive.About:
    if bundle.manifest.kind != study_archive.KIND:
        raise InputError(f"{bundle.name} is a backup of a whole lab. Use `valab restore`.")
    try:
        about = study_archive.About.model_validate(bundle.manifest.about)
    except ValidationError:
        raise bundle.damaged("its description of the study cannot be read") from None
    if about.time_zone not in available_timezones():
        raise bundle.damaged("its time zone is unknown")
    return about


def _refuse_unless_empty(study: Study, tables: Iterable[Table]) -> None:
    if any(rows_of(model, study).exists() for model in tables if model not in _NOT_CONTENTS):
        raise InputError(f"{study} is not empty. Restore the archive into a new study.")


def _describe(study: Study, about: study_archive.About) -> None:
    if study.name == study.slug:
        study.name = about.name
    study.description = study.description or about.description
    study.time_zone, study.simulated = about.time_zone, about.simulated
    study.last_run_number = max(study.last_run_number, about.last_run_number)
    study.last_analysis_number = max(study.last_analysis_number, about.last_analysis_number)
    study.save()


def _adopted(model: Table, row: Row, study: Study, loader: Loader) -> Row:
    row = study_archive.without_access(model, row)
    row |= {field.attname: study.pk for field in columns(model) if field.related_model is Study}
    if model is StoredFile:
        row["key"] = uuid.uuid4()
    elif model is AuditEntry:
        row["participant_key"] = loader.ids[Participant].get(row["participant_key"])
        row["detail"] = f"From an archive. {row['detail']}".strip()
    elif model is Job:
        row["task"] = refuse_restored.name
        if row["state"] in ACTIVE:
            row |= {"state": State.CANCELLED, "activity": ""}
            row["message"] = "It had not ended when the archive was made."
    return row


def _settle_runs(study: Study, seals: set[str]) -> int:
    """Lets each be tried again, and holds back models that this lab did not write."""
    held = 0
    for analysis in study.analyses.all():
        _give_back_task(analysis, execute_analysis)
    for run in study.runs.select_related("model").defer("summary_data"):
        _give_back_task(run, execute_run)
        if run.model and study_archive.seal(run.model.sha256) not in seals:
            HeldModel.objects.update_or_create(run=run, defaults={"file": run.model})
            study.runs.filter(pk=run.pk).update(model=None)
            held += 1
    return held


def _give_back_task(made: Run | Analysis, own: JobTask) -> None:
    url = made.get_absolute_url() if made.result_id else ""
    Job.objects.filter(pk=made.job_id).update(task=own.name, result_url=url)


@transaction.atomic
def trust_models(study: Study, administrator: User) -> None:
    for held in HeldModel.objects.of(study):
        study.runs.filter(pk=held.run_id).update(model=held.file_id)
        held.delete()
    audit.record(study, administrator, "Trusted another lab's saved models")


@task(Queue.PREPARE)
def refuse_restored(attempt: Attempt) -> None:
    raise InputError("This job came with an archive. Start its work again from its own page.")
