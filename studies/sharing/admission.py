"""Who gets through a share link: its token, its state and its password."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import check_password
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from processing.errors import InputError
from studies.access.models import Role
from studies.access.tokens import digest
from studies.catalog.models import Stimulus
from studies.sharing.disclosed_analyses import DisclosedAnalysis, disclosed_analyses
from studies.sharing.disclosure import (
    DisclosedRun,
    DisclosedSeries,
    Disclosure,
    disclosed_runs,
    disclosed_series,
)
from studies.sharing.models import LinkEvent, ShareLink
from studies.sharing.shared_videos import DisclosedVideo, disclosed_videos

_PREVIEW = "preview."  # no real token has a full stop
_COOKIE = "unlocked"
_UNLOCKED_FOR = timedelta(hours=12)
_MOST_WRONG_PASSWORDS = 5
_COOL_OFF = timedelta(minutes=15)
_ONE_OPENING = timedelta(minutes=10)

View = Callable[..., HttpResponseBase]


class TooManyTries(InputError):
    pass


@dataclass(frozen=True)
class Guest:
    link: ShareLink
    token: str

    @property
    def is_preview(self) -> bool:
        return self.token.startswith(_PREVIEW)

    @cached_property
    def disclosure(self) -> Disclosure:
        return Disclosure.of(self.link).recalling(self.link.study, for_real=not self.is_preview)

    @property
    def home(self) -> str:
        return self.url("shared")

    @cached_property
    def analyses(self) -> list[DisclosedAnalysis]:
        return disclosed_analyses(self.link.study, self.link.analyses.all(), self.disclosure)

    @cached_property
    def runs(self) -> list[DisclosedRun]:
        """The newest first."""
        return disclosed_runs(self.link.runs.all(), self.disclosure)

    @cached_property
    def series(self) -> list[DisclosedSeries]:
        return disclosed_series(self.link.series.order_by("-pk"), self.disclosure)

    @cached_property
    def videos(self) -> list[DisclosedVideo]:
        return disclosed_videos(self.link, self.link.stimuli.all(), self.disclosure)

    def media_url(self, stimulus: Stimulus, part: str) -> str:
        return self.url("shared_media", stimulus.pk, part)

    def url(self, route: str, *arguments: Any) -> str:
        return reverse(f"sharing:{route}", args=[self.token, *arguments])


def preview(link: ShareLink) -> Guest:
    """A signed-in owner opens the guests' own pages, without token or password."""
    return Guest(link, f"{_PREVIEW}{link.pk}")


def guest_view(needs_password: bool = True) -> Callable[[View], View]:
    """Hands the view a `Guest` in place of the address's token."""

    def decorate(view: View) -> View:
        def answer(request: HttpRequest, token: str, **parameters: Any) -> HttpResponseBase:
            if (guest := _find(request, token)) is None:
                return render(request, "sharing/closed.html", status=404)
            if needs_password and not _is_unlocked(request, guest):
                return password_page(request, guest, request.get_full_path())
            try:
                response = view(request, guest, **parameters)
            except Http404:
                return render(request, "sharing/not_shared.html", {"guest": guest}, status=404)
            if needs_password and request.method == "GET" and not guest.is_preview:
                _note_opening(guest.link)
            return response

        @login_not_required
        @wraps(view)
        def privately(request: HttpRequest, share_token: str, **rest: Any) -> HttpResponseBase:
            response = answer(request, share_token, **rest)
            response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
            add_never_cache_headers(response)
            return response

        return privately

    return decorate


def _find(request: HttpRequest, token: str) -> Guest | None:
    links = ShareLink.objects.select_related("study")
    number = token.removeprefix(_PREVIEW)
    if number != token and number.isdecimal() and len(number) < 18 and request.user.pk:
        owned = {
            "study__memberships__user": request.user,
            "study__memberships__role": Role.OWNER,
        }
        link = links.filter(pk=int(number), **owned).first()
        return Guest(link, token) if link else None
    link = links.filter(token_digest=digest(token)).first()
    return Guest(link, token) if link and link.state == ShareLink.State.OPEN else None


def _note_opening(link: ShareLink) -> None:
    opened = LinkEvent.Kind.OPENED
    if not link.events.filter(kind=opened, at__gt=timezone.now() - _ONE_OPENING).exists():
        link.events.create(kind=opened)


def password_page(
    request: HttpRequest, guest: Guest, onward: str, error: str = "", status: int = 403
) -> HttpResponse:
    context = {"action": guest.url("unlock"), "onward": onward, "error": error}
    return render(request, "sharing/locked.html", context, status=status)


def try_password(link: ShareLink, password: str) -> None:
    """Raises InputError unless it is right."""
    wrong = LinkEvent.Kind.WRONG_PASSWORD
    # Counted before it is checked, so that guesses sent together cannot outrun the limit.
    with transaction.atomic():
        ShareLink.objects.select_for_update().get(pk=link.pk)
        recent = link.events.filter(kind=wrong, at__gt=timezone.now() - _COOL_OFF)
        if change := link.events.filter(kind=LinkEvent.Kind.NEW_PASSWORD).first():
            recent = recent.filter(at__gt=change.at)
        if recent.count() >= _MOST_WRONG_PASSWORDS:
            raise TooManyTries("Too many wrong passwords. Try again in 15 minutes.")
        attempt = link.events.create(kind=wrong)
    if not check_password(password.strip(), link.password_hash):
        raise InputError("That is not the password.")
    attempt.delete()


def remember_password(response: HttpResponse, guest: Guest) -> None:
    """Signed with the password's hash, so that changing the password shuts everyone out."""
    response.set_signed_cookie(
        _COOKIE,
        "yes",
        salt=guest.link.password_hash,
        max_age=_UNLOCKED_FOR,
        path=guest.home,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _is_unlocked(request: HttpRequest, guest: Guest) -> bool:
    if guest.is_preview or not guest.link.password_hash:
        return True
    return bool(request.get_signed_cookie(_COOKIE, "", guest.link.password_hash, _UNLOCKED_FOR))
