"""The feature table and the BIDS data set: queue the job, then fetch the file."""

from typing import Any, Literal

from django.http import HttpResponseBase
from ninja import Router, Status
from ninja.errors import HttpError

from studies.api.v1.conventions import EDITOR, STUDY, StudyRequest, sends_file
from studies.api.v1.jobs import JobOut
from studies.exports.bids.job import KIND, prepare_bids
from studies.exports.prepared import latest, prepared_response
from studies.pages.downloads import MEDIA_TYPES
from studies.quality.preprocessing import finished, start_preprocessing
from studies.quality.views.features import download

router = Router(tags=["Downloads"])


@router.post(STUDY + "/preprocess", response={202: JobOut}, auth=EDITOR, url_name="preprocess")
def preprocess(request: StudyRequest, slug: str) -> Any:
    """Cleans the signals and makes the feature table. Runs do not need it."""
    return Status(202, start_preprocessing(request.study, request.user))


@router.get(
    STUDY + "/features.{slug:form}",
    url_name="features",
    openapi_extra=sends_file(*MEDIA_TYPES.values()),
)
def get_features(
    request: StudyRequest, slug: str, form: Literal["csv", "parquet"]
) -> HttpResponseBase:
    if finished(request.study) is None:
        raise HttpError(409, "There is no feature table until the signals are preprocessed.")
    return download(request, slug, form)


@router.post(STUDY + "/bids", response={202: JobOut}, auth=EDITOR, url_name="bids")
def prepare_bids_zip(request: StudyRequest, slug: str) -> Any:
    return Status(202, prepare_bids(request.study, request.user))


@router.get(
    STUDY + "/bids",
    auth=EDITOR,
    url_name="bids",
    openapi_extra=sends_file("application/octet-stream"),
)
def get_bids_zip(request: StudyRequest, slug: str) -> HttpResponseBase:
    if (prepared := latest(request.study, KIND)) is None or prepared.file is None:
        raise HttpError(409, "No BIDS zip is ready. POST to this address, and wait for the job.")
    return prepared_response(request, request.study, KIND)
