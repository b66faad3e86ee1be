"""The life of a share link: made, opened, suspended, reopened, revoked."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from processing.errors import InputError
from studies.access import audit
from studies.access.models import Study, User
from studies.access.tokens import digest, new_token
from studies.catalog.models import Participant
from studies.sharing.disclosure import Disclosure
from studies.sharing.forms import LinkForm
from studies.sharing.guest_memory import forget_values
from studies.sharing.models import LinkEvent, ShareLink
from studies.sharing.shared_videos import forget_watcher, pin_videos, refresh_videos


@transaction.atomic
def make_link(form: LinkForm, user: User) -> str:
    """Saves a valid form's link and returns its token, which is not kept."""
    token = new_token()
    form.instance.token_digest, form.instance.created_by = digest(token), user
    form.instance.is_remembered = True
    _save(form, user, "Made a share link")
    return token


@transaction.atomic
def change_link(form: LinkForm, user: User) -> None:
    # The form's copy must not undo a suspension or revocation made since it was read.
    stored = ShareLink.objects.select_for_update().get(pk=form.instance.pk)
    _refuse_revoked(stored)
    form.instance.suspended_at = stored.suspended_at
    _save(form, user, "Changed a share link")
    if form.cleaned_data["password"]:  # which lifts a lock-out
        stored.events.create(kind=LinkEvent.Kind.NEW_PASSWORD)


def _save(form: LinkForm, user: User, action: str) -> None:
    link = form.instance
    if password := form.cleaned_data["password"]:
        link.password_hash = make_password(password)
    elif form.cleaned_data.get("remove_password"):
        link.password_hash = ""
    form.save()
    pin_videos(link)
    terms = [
        contents_text(form.cleaned_data),
        str(Disclosure.of(link)),
        "with media" if link.with_media else "no media",
        "with a password" if link.password_hash else "no password",
        f"until {link.last_day}",
    ]
    audit.record(link.study, user, action, f"{link}: {'; '.join(terms)}")


def contents_text(chosen: Mapping[str, Any]) -> str:
    runs = (f"run {run.number}" for run in chosen["runs"])
    analyses = (f"analysis {each.number}" for each in chosen["analyses"])
    return ", ".join(map(str, [*analyses, *runs, *chosen["series"], *chosen["stimuli"]]))


def revoke(link: ShareLink, user: User) -> None:
    if ShareLink.objects.filter(pk=link.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(link.study, user, "Revoked a share link", link.label)


def reopen(link: ShareLink, user: User) -> None:
    _refuse_revoked(link)
    if ShareLink.objects.filter(pk=link.pk).exclude(suspended_at=None).update(suspended_at=None):
        audit.record(link.study, user, "Reopened a share link", link.label)


def refresh(link: ShareLink, user: User) -> None:
    """Raises InputError for the video pages that must stay, once the others are up to date."""
    _refuse_revoked(link)
    changed, refused = refresh_videos(link)
    if changed:
        detail = f"{link}: {', '.join(map(str, changed))}"
        audit.record(link.study, user, "Refreshed a share link", detail)
    if refused:
        raise InputError(
            f"Not refreshed: {', '.join(map(str, refused))}. Fewer than five people make the "
            "difference, so a guest who saw the page before could work out their values. Wait for "
            "more, or let this link show groups of fewer than five."
        )


def _refuse_revoked(link: ShareLink) -> None:
    if link.revoked_at:
        raise InputError("A revoked link cannot be used again. Make a new one.")


def affected_links(study: Study, participant: Participant) -> QuerySet[ShareLink]:
    """The links that show this person's data, with expired ones, which could be extended.

    They may be of another study, if a run here applied a model that was trained on them.
    """
    links = study.share_links.filter(revoked_at=None, suspended_at=None)
    runs = study.runs.filter(
        Q(inputs__participant=participant) | Q(source__inputs__participant=participant)
    )
    stimuli = study.stimuli.filter(trials__visit__participant=participant)
    return links.filter(
        Q(pk__in=runs.values("share_links"))
        | Q(pk__in=runs.values("series__share_links"))
        | Q(pk__in=participant.analysis_inputs.values("analysis__share_links"))
        | Q(pk__in=stimuli.values("share_links"))
    )


def suspend_links(study: Study, participant: Participant) -> list[ShareLink]:
    """Shuts the affected links until an owner reopens them. Call it before erasing anything."""
    links = list(affected_links(study, participant))
    forget_watcher(participant)
    forget_values(participant)
    for link in links:
        link.suspended_at = timezone.now()
        link.save(update_fields=["suspended_at"])
        audit.record(study, None, "Suspended a share link", link.label)
    return links
