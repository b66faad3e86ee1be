"""A form that is sent twice, by a double click or a reload, is done once and answered twice.

Django masks the CSRF token afresh for every page, so equal bodies come from one filling of a form.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.contrib import messages
from django.db import IntegrityError, connection, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from studies.access.models import SentForm
from studies.access.tokens import digest
from studies.pages.conventions import go_back

_WAITS_S = 30
_ANSWER_KEPT = timedelta(minutes=10)
_KNOWN_FOR = timedelta(days=14)
_LARGEST_ANSWER = 2**20


class SentOnceMiddleware:
    """Goes outside the session's and the messages', whose cookies belong to the answer."""

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> Any:
        with ExitStack() as request.while_answering:
            request.sending = None
            response = self.get_response(request)
        if request.sending:
            request.sending.finish(response)
        return response


class ClaimFormMiddleware:
    """Goes after the checks of the CSRF token and of who is signed in."""

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        return self.get_response(request)

    def process_view(self, request: Any, view: Any, *arguments: Any) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        if "csrfmiddlewaretoken" not in request.POST:
            return None
        sending = _Sending(request)
        if earlier := sending.claim():
            return earlier
        request.sending = sending
        request.while_answering.enter_context(connection.execute_wrapper(sending.watch))
        return None


class _Sending:
    def __init__(self, request: Any) -> None:
        files = [(name, [*map(_identity, own)]) for name, own in request.FILES.lists()]
        fields = [request.get_full_path(), bool(request.htmx), list(request.POST.lists()), files]
        self.request, self.wrote = request, False
        self.browser = digest(request.META.get("CSRF_COOKIE", ""))
        secret = hashlib.sha256(json.dumps([self.browser, fields]).encode()).digest()
        # An answer may show a new link's secret. Only the same request can open it again.
        self.seal = Fernet(base64.urlsafe_b64encode(secret))
        self.key = digest(secret.hex())
        self.row = SentForm.objects.filter(key=self.key)

    def claim(self) -> HttpResponse | None:
        """None if this request is to do the work, and otherwise its answer."""
        deadline = time.monotonic() + _WAITS_S
        while time.monotonic() < deadline:
            if (first := self.row.first()) is None:
                try:
                    with transaction.atomic():
                        SentForm.objects.create(key=self.key, browser=self.browser)
                    return None
                except IntegrityError:
                    continue
            if first.done:
                return self._answer(first) if first.answer else self._told("was already sent")
            time.sleep(0.1)
        return self._told("is still being handled")

    def watch(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        self.wrote |= sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *arguments)

    def finish(self, response: Any) -> None:
        """A preview, a download or a failure may be asked for again."""
        download = response.streaming or response.has_header("Content-Disposition")
        if not self.wrote or download or response.status_code >= 400:
            self.row.delete()
            return
        # A reload cannot repeat a form that redirected. Going back to it after doing something
        # else, such as undoing it, is meant.
        SentForm.objects.filter(browser=self.browser, redirected=True).delete()
        answer = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "text": response.text,
        }
        fits = len(response.content) <= _LARGEST_ANSWER
        sealed = self.seal.encrypt(json.dumps(answer).encode()).decode() if fits else ""
        self.row.update(done=True, redirected=response.has_header("Location"), answer=sealed)

    def _answer(self, first: SentForm) -> HttpResponse:
        kept = json.loads(self.seal.decrypt(first.answer))
        response = HttpResponse(kept["text"], status=kept["status"], headers=kept["headers"])
        for cookie in kept["cookies"]:
            response.cookies.load(cookie)
        return response

    def _told(self, state: str) -> HttpResponse:
        messages.info(self.request, f"That form {state}, so nothing was done again.")
        return HttpResponseClientRefresh() if self.request.htmx else go_back(self.request, "/")


def _identity(file: Any) -> tuple[str, str]:
    """A corrected file often keeps its name and size."""
    content = hashlib.file_digest(file.file, "sha256").hexdigest()
    file.seek(0)
    return file.name, content


def forget_answers(at_once: bool = False) -> None:
    """A step of the sweeper. An erasure does not wait for it."""
    now = timezone.now()
    old = SentForm.objects.filter(created_at__lt=now if at_once else now - _ANSWER_KEPT)
    if old.exclude(answer="").exists():
        old.filter(redirected=True).delete()
        old.update(answer="")
        old.filter(created_at__lt=now - _KNOWN_FOR).delete()
