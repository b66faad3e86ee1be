"""Making and removing analyses. Pages, commands and the API all come through here."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from processing.analysis import question_named
from studies.access import audit
from studies.access.models import Study, User
from studies.analyses.analysis_job import execute_analysis
from studies.analyses.models import Analysis
from studies.files.store import release_unused
from studies.jobs import lifecycle
from studies.jobs.models import ACTIVE
from studies.jobs.perform import jobs_run_here
from studies.quality.saved_settings import saved_cleaning


@transaction.atomic
def start_analysis(
    study: Study, user: User | None, question: str, values: Mapping[str, Any]
) -> Analysis:
    """Queues one, or raises InputError. Cleaning follows the study's own settings by default."""
    asked = question_named(question)
    settings = asked.settings.parse({**saved_cleaning(study), **values}).model_dump(mode="json")
    study.lock()
    # A form sent twice makes one analysis. A command must have its own, to wait for.
    if lifecycle.kept_here.get() is None:
        for waiting in study.analyses.filter(job__state__in=ACTIVE, question=question):
            if waiting.settings == settings:
                return waiting
    number = study.take_number("last_analysis_number", study.analyses)
    analysis = Analysis(
        study=study, number=number, question=question, settings=settings, title=asked.title
    )
    analysis.job = execute_analysis.enqueue(study, user, str(analysis))
    analysis.save()
    audit.record(study, user, "Started an analysis", str(analysis))
    return analysis


def analyse_here(study: Study, question: str, values: Mapping[str, Any]) -> Analysis:
    """For commands: with no worker, and finished when it returns."""
    with jobs_run_here():
        analysis = start_analysis(study, None, question, values)
    return study.analyses.get(pk=analysis.pk)


@transaction.atomic
def remove_analysis(analysis: Analysis, user: User | None) -> None:
    lifecycle.cancel(analysis.job)  # first, so that its job can add no rows while they are deleted
    analysis.job.delete()
    release_unused(analysis.study)
    audit.record(analysis.study, user, "Removed an analysis", str(analysis))
