"""What every operation shares: who may call it, how lists are paged and how input is checked."""

from typing import Any, TypeVar

from django.forms import BaseForm
from ninja import Schema
from ninja.errors import HttpError
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.security import HttpBearer
from pydantic import BaseModel, ConfigDict, Field

from processing.errors import InputError
from studies.access.models import Role, Study, User
from studies.access.permissions import Request, authorise
from studies.api.tokens import holder_of

STUDY = "/studies/{slug:slug}"
Form = TypeVar("Form", bound=BaseForm)


class StudyRequest(Request):
    study: Study


class PersonalToken(HttpBearer):
    """Also authorises the address's study, so that it is refused before its input is looked at."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: Any, token: str) -> User | None:
        if user := holder_of(token):
            request.user = user
            if slug := request.resolver_match.kwargs.get("slug"):
                request.study = authorise(request, slug, self.role)
        return user


VIEWER, EDITOR = PersonalToken(Role.VIEWER), PersonalToken(Role.EDITOR)


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Refusal(Schema):
    detail: str


class _Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1000)
        offset: int = Field(0, ge=0, le=10**9)


paged = paginate(_Pages)


def valid(form: Form) -> Form:
    """The pages' own forms check what the API is sent."""
    if form.is_valid():
        return form
    raise InputError(
        " ".join(
            f"{name}: {error}" if name in form.fields else str(error)
            for name, errors in form.errors.items()
            for error in errors
        )
    )


def require_result(made: Any, noun: str) -> None:
    """Of a run or an analysis."""
    if made.result_id is None:
        reason = f"{noun} {made.number} has no result: its job's state is “{made.job.state}”."
        raise HttpError(409, f"{reason} {made.job.message}".strip())


def sends_file(*media_types: str) -> dict[str, Any]:
    """For `openapi_extra`."""
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {"responses": {200: {"content": dict.fromkeys(media_types, binary)}}}
