"""Methods, and runs of them."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from processing.errors import InputError
from processing.evaluation.contract import Description
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSpec
from processing.evaluation.summary import Summary
from processing.findings import Section
from processing.methods import DEFAULT_METHOD, describe, method_names
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.api.v1.conventions import (
    EDITOR,
    STUDY,
    Body,
    StudyRequest,
    paged,
    require_result,
    sends_file,
)
from studies.api.v1.jobs import JobOut
from studies.exports.run_tables import run_table_response, tables_of
from studies.pages.downloads import MEDIA_TYPES
from studies.runs import start_run
from studies.runs.consent import for_listing, require_consent
from studies.runs.inputs import stale_reasons
from studies.runs.models import Run
from studies.runs.results import all_sections

router = Router(tags=["Runs"])
_RUNS = STUDY + "/runs"
_RUN = _RUNS + "/{int:run_id}"


class MethodOut(Schema):
    name: str
    title: str
    summary: str
    paper: str
    default_target: str
    default_protocol: Protocol
    protocols: list[Protocol]
    takes_earlier_run: bool
    settings: dict[str, Any] = Field(description="The JSON schema of its settings.")

    @staticmethod
    def resolve_settings(method: Description[Any]) -> dict[str, Any]:
        return method.settings.model_json_schema()


@router.get("/methods", response=list[MethodOut], url_name="methods")
@paged
def list_methods(request: Request) -> Any:
    return [describe(name) for name in method_names()]


class NewRun(Body):
    method: str = DEFAULT_METHOD
    target: str = Field("", description="Such as arousal or valence-2. Empty: the method's own.")
    protocol: str = Field("", description="Empty: the method's own.")
    settings: dict[str, Any] = Field({}, description="Any of those in the method's schema.")
    classes_from: int | None = Field(None, description="A run's id, if the method takes one.")


class Application(Body):
    study: str = Field("", pattern=r"^[-\w]*$", description="Another study's slug. Empty: this.")
    everyone: bool = Field(False, description="In this study, also those it was trained on.")


class RunOut(Schema):
    id: int
    number: int = Field(description="As the pages show it.")
    kind: Run.Kind
    title: str
    method: str
    target: str
    protocol: Protocol
    settings: dict[str, Any]
    source_id: int | None = Field(description="The run whose model or classes it takes.")
    simulated: bool = Field(alias="study.simulated")
    created_at: datetime
    job: JobOut
    headline: str
    tables: list[str]

    @staticmethod
    def resolve_settings(run: Run) -> dict[str, Any]:
        return dict(run.spec_today().settings)

    @staticmethod
    def resolve_tables(run: Run) -> list[str]:
        return tables_of(run)


class RunDetails(RunOut):
    versions: dict[str, str]
    stale: list[str] = Field(description="How its inputs have changed since it ran.")

    @staticmethod
    def resolve_stale(run: Run) -> list[str]:
        return stale_reasons(run.study, [run]).get(run, [])


class ResultOut(Schema):
    simulated: bool
    summary: Summary | None = Field(description="Null for an applied model or a selection.")
    sections: list[Section] = Field(description="The method's own tables and charts, as data.")


_TO_NEWCOMERS = Application.model_validate({})


def _finished(request: StudyRequest, run_id: int) -> Run:
    run = get_object_or_404(request.study.runs, pk=run_id)
    require_result(run, "Run")
    return run


@router.get(_RUNS, response=list[RunOut], url_name="runs")
@paged
def list_runs(request: StudyRequest, slug: str) -> Any:
    """The newest first."""
    return for_listing(request.study.runs.select_related("job")).defer("job__curves")


@router.post(_RUNS, response={202: RunOut}, auth=EDITOR, url_name="runs")
def queue_run(request: StudyRequest, slug: str, body: NewRun) -> Any:
    """While an identical run is queued or running, that one is returned."""
    source = request.study.runs.filter(pk=body.classes_from or 0).first()
    if body.classes_from is not None and source is None:
        raise InputError(f"classes_from: The study has no run with the id {body.classes_from}.")
    spec = RunSpec(body.method, body.target, body.protocol, body.settings)
    return Status(202, start_run.start_run(request.study, request.user, spec, source=source))


@router.get(_RUN, response=RunDetails, url_name="run")
def get_run(request: StudyRequest, slug: str, run_id: int) -> Any:
    return get_object_or_404(for_listing(request.study.runs.all()), pk=run_id)


@router.get(_RUN + "/result", response=ResultOut, url_name="result")
def get_result(request: StudyRequest, slug: str, run_id: int) -> Any:
    """Scores with their intervals and tests, the verdict, and the method's findings."""
    require_consent(run := _finished(request, run_id))
    summary = run.summary if run.summary_data else None
    return {"simulated": run.study.simulated, "summary": summary, "sections": all_sections(run)}


@router.get(
    _RUN + "/{slug:table}.{slug:form}",
    url_name="run_table",
    openapi_extra=sends_file(*MEDIA_TYPES.values()),
)
def get_run_table(
    request: StudyRequest,
    slug: str,
    run_id: int,
    table: Literal["predictions", "scores", "participant-scores"],
    form: Literal["csv", "parquet"],
) -> HttpResponseBase:
    return run_table_response(_finished(request, run_id), table, form, request.user)


@router.post(_RUN + "/apply", response={202: RunOut}, auth=EDITOR, url_name="apply")
def apply_model(
    request: StudyRequest, slug: str, run_id: int, body: Application = _TO_NEWCOMERS
) -> Any:
    """Predicts with the model of a run that had `keep_model`. The new run is in the study named."""
    run, study = _finished(request, run_id), authorise(request, body.study or slug, Role.EDITOR)
    people = start_run.unseen_people(run) if study == run.study and not body.everyone else []
    return Status(202, start_run.start_application(run, study, request.user, people))
