"""For actions that several pages offer."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme


def go_back(request: HttpRequest, otherwise: Any) -> HttpResponse:
    """To the page that the request came from. `otherwise` is an address or a row that has one."""
    origin = request.headers.get("Referer", "")
    ours = url_has_allowed_host_and_scheme(origin, request.get_host())
    return redirect(origin if ours else otherwise)
