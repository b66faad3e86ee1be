"""What an administrator does to accounts. Each study that it touches has it in its audit log."""

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from processing.errors import InputError
from studies.access import audit
from studies.access.members import hand_over
from studies.access.models import Invitation, Membership, Role, User


def known_to(user: User) -> QuerySet[User]:
    """Administrators know everyone; others know them, and whom they work with."""
    if user.is_admin:
        return User.objects.all()
    colleagues = Membership.objects.filter(study__memberships__user=user).values("user")
    return User.objects.filter(pk__in=colleagues) | User.objects.filter(is_admin=True)


def sole_ownerships(user: User) -> QuerySet[Membership]:
    others = Membership.objects.filter(role=Role.OWNER, user__is_active=True).exclude(user=user)
    return user.memberships.filter(role=Role.OWNER).exclude(study__in=others.values("study"))


@transaction.atomic
def deactivate(user: User, administrator: User, heir: User | None) -> None:
    """Their work keeps their name. `heir` gets the studies that would have no owner."""
    _refuse_own(user, administrator)
    for ownership in sole_ownerships(user):
        if heir is None:
            raise InputError(f"{user} is a study's only owner. Choose who takes it over.")
        hand_over(ownership, heir, administrator)
    User.objects.filter(pk=user.pk).update(is_active=False)
    Invitation.objects.filter(created_by=user).delete()
    revoke_tokens(user)
    record(user, administrator, "Deactivated an account")


@transaction.atomic
def reactivate(user: User, administrator: User) -> None:
    User.objects.filter(pk=user.pk).update(is_active=True)
    record(user, administrator, "Reactivated an account")


def set_administrator(user: User, administrator: User, is_admin: bool) -> None:
    _refuse_own(user, administrator)
    User.objects.filter(pk=user.pk).update(is_admin=is_admin)


def revoke_tokens(user: User) -> None:
    apps.get_model("api.Token").objects.filter(user=user).delete()


def record(user: User, actor: User | None, action: str) -> None:
    for membership in user.memberships.select_related("study"):
        audit.record(membership.study, actor, action, user.name)


def _refuse_own(user: User, administrator: User) -> None:
    """So the lab always keeps an administrator."""
    if user == administrator:
        raise InputError("Only another administrator can do this to your account.")
