"""The life of a share link: made, opened, suspended, reopened, revoked."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from studies.access import audit
from studies.access.models import Study
from studies.catalog.models import Participant
from studies.sharing.models import ShareLink


def affected_links(study: Study, participant: Participant) -> QuerySet[ShareLink]:
    """The open links that show a run or a video page to which this person contributed."""
    contributed = Q(runs__inputs__participant=participant)
    contributed |= Q(runs__source__inputs__participant=participant)
    watched = Q(stimuli__trials__visit__participant=participant)
    links = study.share_links.filter(
        revoked_at=None, suspended_at=None, expires_at__gt=timezone.now()
    )
    return links.filter(
        Q(pk__in=links.filter(contributed).values("pk"))
        | Q(pk__in=links.filter(watched).values("pk"))
    )


def suspend_links(study: Study, participant: Participant) -> list[ShareLink]:
    """Shuts the affected links until an owner reopens them. Call it before erasing anything."""
    links = list(affected_links(study, participant))
    for link in links:
        link.suspended_at = timezone.now()
        link.save(update_fields=["suspended_at"])
        audit.record(study, None, "Suspended a share link", link.label)
    return links
