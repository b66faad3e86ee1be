"""One-time links: the only way to an account or into a study."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from studies.access import audit
from studies.access.models import Invitation, Membership, Role, Study, User
from studies.access.tokens import digest, new_token

LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def invite(study: Study, inviter: User, role: Role, label: str = "") -> str:
    audit.record(study, inviter, "Made an invitation", f"{role.label} {label}".strip())
    return _issue(Invitation(study=study, role=role, label=label, created_by=inviter))


def first_account_path() -> str | None:
    return None if User.objects.exists() else _issue(Invitation())


def _issue(invitation: Invitation) -> str:
    token = new_token()
    invitation.token_digest = digest(token)
    invitation.expires_at = timezone.now() + LIFETIME
    invitation.save()
    return reverse("access:join", args=[token])


def is_needless(invitation: Invitation, user: User) -> bool:
    """They have all that it gives, as when an owner tries the link before sending it."""
    return user.memberships.filter(study=invitation.study, role__gte=invitation.role).exists()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Spends the link, and saves `user` if they are new."""
    spent, _ = open_invitations().filter(pk=invitation.pk).delete()
    if not spent:
        raise Http404
    if invitation.study is None:
        _found_lab(user)
        return
    user.save()
    membership, _ = Membership.objects.get_or_create(
        study=invitation.study, user=user, defaults={"role": invitation.role}
    )
    membership.role = max(membership.role, invitation.role)
    membership.save()
    audit.record(invitation.study, user, "Joined the study", membership.get_role_display())


def _found_lab(user: User) -> None:
    Invitation.objects.filter(study=None).delete()
    user.is_admin = True
    user.save()
    for study in Study.objects.filter(memberships=None):
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
