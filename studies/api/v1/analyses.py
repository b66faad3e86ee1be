"""Tests of differences and relations, and the trial table."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from processing.analysis import DEFAULT_QUESTION, QUESTIONS
from processing.findings import Section
from studies.access.permissions import Request
from studies.analyses import downloads
from studies.analyses.inputs import require_consent, stale_reasons
from studies.analyses.models import Analysis
from studies.analyses.start_analysis import start_analysis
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
from studies.pages.downloads import MEDIA_TYPES

router = Router(tags=["Analyses"])
_ANALYSES = STUDY + "/analyses"
_ANALYSIS = _ANALYSES + "/{int:analysis_id}"


class QuestionOut(Schema):
    name: str
    summary: str
    settings: dict[str, Any] = Field(description="The JSON schema of its settings.")


class NewAnalysis(Body):
    question: str = Field(DEFAULT_QUESTION, description=f"One of {', '.join(QUESTIONS)}.")
    settings: dict[str, Any] = Field({}, description="Any of those in the question's schema.")


class AnalysisOut(Schema):
    id: int
    number: int = Field(description="As the pages show it.")
    question: str
    title: str
    settings: dict[str, Any]
    simulated: bool = Field(alias="study.simulated")
    created_at: datetime
    job: JobOut


class AnalysisDetails(AnalysisOut):
    stale: list[str] = Field(description="How its inputs have changed since it ran.")

    @staticmethod
    def resolve_stale(analysis: Analysis) -> list[str]:
        return stale_reasons(analysis.study, [analysis]).get(analysis, [])


class AnalysisResultOut(Schema):
    simulated: bool
    numbers: dict[str, Any] = Field(description="The tests, as `valab analyse --json` has them.")
    sentences: list[str]
    warnings: list[str]
    methods: dict[str, str]
    sections: list[Section] = Field(description="Its tables and charts, as data.")


def _finished(request: StudyRequest, analysis_id: int) -> Analysis:
    found = get_object_or_404(request.study.analyses, pk=analysis_id)
    require_result(found, "Analysis")
    require_consent(found)
    return found


@router.get("/questions", response=list[QuestionOut], url_name="questions")
@paged
def list_questions(request: Request) -> Any:
    return [
        {"name": name, "summary": each.summary, "settings": each.settings.model_json_schema()}
        for name, each in QUESTIONS.items()
    ]


@router.get(_ANALYSES, response=list[AnalysisOut], url_name="analyses")
@paged
def list_analyses(request: StudyRequest, slug: str) -> Any:
    """The newest first."""
    return request.study.analyses.select_related("job")


@router.post(_ANALYSES, response={202: AnalysisOut}, auth=EDITOR, url_name="analyses")
def queue_analysis(request: StudyRequest, slug: str, body: NewAnalysis) -> Any:
    """While an identical one is queued or running, that one is returned."""
    return Status(202, start_analysis(request.study, request.user, body.question, body.settings))


@router.get(_ANALYSIS, response=AnalysisDetails, url_name="analysis")
def get_analysis(request: StudyRequest, slug: str, analysis_id: int) -> Any:
    return get_object_or_404(request.study.analyses, pk=analysis_id)


@router.get(_ANALYSIS + "/result", response=AnalysisResultOut, url_name="analysis_result")
def get_analysis_result(request: StudyRequest, slug: str, analysis_id: int) -> Any:
    return dict(_finished(request, analysis_id).report) | {"simulated": request.study.simulated}


@router.get(
    _ANALYSIS + "/trials.{slug:form}",
    url_name="analysis_trials",
    openapi_extra=sends_file(*MEDIA_TYPES.values()),
)
def get_trial_table(
    request: StudyRequest, slug: str, analysis_id: int, form: Literal["csv", "parquet"]
) -> HttpResponseBase:
    return downloads.trials_response(_finished(request, analysis_id), form, request.user)


@router.get(
    _ANALYSIS + "/r.zip", url_name="analysis_script", openapi_extra=sends_file("application/zip")
)
def get_r_script(request: StudyRequest, slug: str, analysis_id: int) -> HttpResponseBase:
    """The script that repeats the tests, with its trial table."""
    return downloads.script_response(_finished(request, analysis_id), request.user)
