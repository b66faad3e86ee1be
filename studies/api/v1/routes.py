"""The API as a whole. Every refusal is `{"detail": "a sentence"}`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError
from ninja.parser import Parser
from pydantic_core import from_json

from processing.errors import InputError
from studies.api.v1 import analyses, catalog, downloads, jobs, runs, uploads
from studies.api.v1.conventions import VIEWER, Refusal
from studies.runs.consent import ConsentLost

_PREFIX = "api/v1/"


class _StrictJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Python's own parser lets in NaN and broken characters, which no database can store."""
        if b"\\u0000" in request.body.replace(b"\\\\", b""):
            raise ValueError("PostgreSQL cannot store a null character.")
        return from_json(request.body, allow_inf_nan=False)


api = NinjaAPI(
    title="VA Lab API",
    version="1",
    description=(
        "Make a token under [API tokens](/account/tokens/), and send it as "
        "`Authorization: Bearer TOKEN`. It has your role in each study. To try a call here, give "
        "it to “Authorize”.\n\nSlow work answers 202 with a job: poll that until `is_active` is "
        "false, then check that its `state` is `done`."
    ),
    auth=VIEWER,
    parser=_StrictJson(),
    openapi_url=None,
)
for area in (catalog, uploads, analyses, runs, jobs, downloads):
    api.add_router("", area.router)


def _explain_fields(error: ValidationError) -> str:
    def place(source: str, *steps: Any) -> str:
        # Within the body, the first step is only the name of the function's parameter.
        return ".".join(map(str, steps[1:] if source == "body" else steps)) or source

    return " ".join(f"{place(*problem['loc'])}: {problem['msg']}." for problem in error.errors)


def _refuse(kind: type[Exception], status: int, explain: Callable[[Any], str] = str) -> None:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}

    def respond(request: HttpRequest, error: Any) -> HttpResponse:
        return JsonResponse({"detail": explain(error)}, status=status, headers=headers)

    api.add_exception_handler(kind, respond)


_refuse(InputError, 400)
_refuse(
    AuthenticationError,
    401,
    lambda _: "Send a valid token as “Authorization: Bearer TOKEN”. Make one at /account/tokens/.",
)
_refuse(PermissionDenied, 403)
_refuse(Http404, 404, lambda _: "That does not exist, or is in a study that you are not in.")
_refuse(ConsentLost, 409)
_refuse(RequestDataTooBig, 413, lambda _: "The body is too large. Send it in several requests.")
_refuse(ValidationError, 422, _explain_fields)


@cache
def openapi_schema() -> dict[str, Any]:
    schema = api.get_openapi_schema(path_prefix=f"/{_PREFIX}")
    content = {"application/json": {"schema": Refusal.model_json_schema()}}
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = {"description": "Refused", "content": content}
            operation["operationId"] = operation["summary"].lower().replace(" ", "_")
    return schema


# ninja adds a root address only in order to look it up, and `path_prefix` makes that needless.
_operations = [route for route in api.urls[0] if getattr(route, "name", "") != "api-root"]
urlpatterns = [path(_PREFIX, include((_operations, "v1")))]
