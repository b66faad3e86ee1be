from importlib.util import find_spec
from pathlib import Path

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve
from django.views import static
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from studies.access.permissions import Request
from studies.api.tokens import issue
from studies.pages.conventions import asked_ids, form_page, posted, public_url

API_ROUTES = "studies.api.v1.routes"


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What is it for?",
        max_length=100,
        widget=forms.TextInput({"placeholder": "Analysis scripts on my laptop"}),
    )


@never_cache
@form_page
def token_list(request: Request) -> HttpResponse:
    form, secret = TokenForm(posted(request)), None
    if form.is_valid():
        form, secret = TokenForm(), issue(request.user, form.cleaned_data["name"])
    context = {
        "form": form,
        "secret": secret,
        "tokens": request.user.api_tokens.all(),
        "address": public_url(request, "/api/v1/studies"),
    }
    return render(request, "api/tokens.html", context)


@require_POST
def revoke(request: Request) -> HttpResponse:
    for token in request.user.api_tokens.filter(pk__in=asked_ids(request, "token")):
        token.delete()
        messages.success(request, f"“{token}” no longer works.")
    return redirect("api:tokens")


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")


@login_not_required
@require_safe
def swagger_file(request: HttpRequest, name: str) -> HttpResponseBase:
    """From django-ninja's package, which as an installed app would slow every command's start."""
    package = Path(find_spec("ninja").origin).parent  # type: ignore[union-attr, arg-type]
    return static.serve(request, name, str(package / "static" / "ninja"))


@login_not_required
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    from studies.api.v1.routes import openapi_schema

    return JsonResponse(openapi_schema())


@login_not_required
@csrf_exempt  # only a token opens the API, never a session
@never_cache
def gateway(request: HttpRequest, rest: str) -> HttpResponseBase:
    """Hands over to the API's own routes, so that pages and jobs never pay for building them."""
    try:
        request.resolver_match = match = resolve(request.path_info, API_ROUTES)
    except Resolver404:
        detail = "There is no such address; none ends in a slash. See /api/v1/docs."
        return JsonResponse({"detail": detail}, status=404)
    return match.func(request, **match.kwargs)
