"""Making, renewing and revoking participants' links, and taking their consent."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count, islice

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from processing.errors import InputError
from studies.access import audit
from studies.access.models import Study, User
from studies.access.tokens import digest, new_token
from studies.catalog.codes import Codes
from studies.catalog.models import Participant
from studies.catalog.register import Register
from studies.catalog.withdrawn_codes import WithdrawnCodes
from studies.collection.counterbalance import balanced_order, least_used_order
from studies.collection.models import RatingLink, RatingTask, Viewing

DEFAULT_DAYS = 14


def unused_codes(study: Study, how_many: int) -> list[str]:
    """P01, P02... skipping any number in use, so that P01 never stands beside P1 or p001."""
    taken, withdrawn = Codes.of(study.participants), WithdrawnCodes(study)
    codes = (f"P{number:02}" for number in count(1))
    return list(islice((c for c in codes if c not in taken and c not in withdrawn), how_many))


@transaction.atomic
def make_links(task: RatingTask, user: User, codes: Sequence[str], days: int) -> dict[str, str]:
    """Each participant's path, by code. Codes that the study does not know are registered."""
    study = task.study.lock()
    register = Register(study)
    linked = set(task.links.values_list("participant", flat=True))
    paths = {}
    people = (register.participant(code, consent=Participant.Consent.PENDING) for code in codes)
    for person in dict.fromkeys(people):
        if person.pk in linked:
            raise InputError(
                f"{person} already has a link for this task. Choose “New link” in their row to "
                "replace it, or take them off this list."
            )
        paths[person.code] = _issue(RatingLink(task=task, participant=person), days)
    audit.record(study, user, "Made rating links", f"{len(paths)} for {task}")
    return paths


@transaction.atomic
def renew(link: RatingLink, user: User) -> str:
    """A new address for the same progress. The old one stops working."""
    _record(link, user, "Renewed a rating link")
    return _issue(link, max(DEFAULT_DAYS, (link.expires_at - timezone.now()).days + 1))


@transaction.atomic
def revoke(link: RatingLink, user: User) -> None:
    RatingLink.objects.filter(pk=link.pk).update(token_digest=None)
    _record(link, user, "Revoked a rating link")


def open_link(token: str) -> RatingLink | None:
    links = RatingLink.objects.select_related("task", "participant")
    link = links.filter(token_digest=digest(token)).first()
    return None if link is None or link.closed_because else link


@transaction.atomic
def consent(link: RatingLink, text_digest: str) -> None:
    """Orders are dealt here, so that links which nobody uses leave no hole in the square."""
    task = RatingTask.objects.select_for_update().get(pk=link.task_id)
    link.refresh_from_db()
    if link.consented_at:
        return
    if text_digest != digest(task.consent_text):
        raise InputError("This text has changed since you opened the page. Please read it again.")
    videos = list(task.videos.all())
    if not videos or not all(video.duration_s for video in videos):
        raise InputError("The videos are not ready. Please tell whoever sent you the link.")
    used = task.links.values_list("order_number", flat=True)
    link.order_number = least_used_order(len(videos), used)
    link.agreed_text = task.consent_text
    link.consented_at = link.heard_at = timezone.now()
    person = Participant.objects.select_for_update(no_key=True).get(pk=link.participant_id)
    earlier = person.visits.filter(
        Q(recordings__isnull=False) | Q(trials__isnull=False) | Q(kept_ratings__isnull=False)
    )
    link.task_only = person.consent != Participant.Consent.GIVEN and earlier.exists()
    link.save(
        update_fields=["order_number", "agreed_text", "consented_at", "heard_at", "task_only"]
    )
    Viewing.objects.bulk_create(
        Viewing(link=link, number=number, stimulus=videos[index])
        for number, index in enumerate(balanced_order(len(videos), link.order_number), 1)
    )
    if link.task_only:
        _record(link, None, "A participant consented to a rating task only")
    else:
        Participant.objects.filter(pk=person.pk).update(consent=Participant.Consent.GIVEN)
        _record(link, None, "A participant consented")


@transaction.atomic
def remove_task(task: RatingTask, user: User) -> None:
    if task.begun:
        raise InputError(f"{task} holds participants' consent records, so it is kept.")
    audit.record(task.study, user, "Removed a rating task", task.name)
    task.delete()


def _issue(link: RatingLink, days: int) -> str:
    token = new_token()
    link.token_digest, link.expires_at = digest(token), timezone.now() + timedelta(days=days)
    link.save(update_fields=["token_digest", "expires_at"] if link.pk else None)
    return reverse("collection:rate", args=[token])


def _record(link: RatingLink, user: User | None, action: str) -> None:
    audit.record(link.task.study, user, action, link.participant.code, link.participant_id)
