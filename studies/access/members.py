"""Changing who holds which role. A study always keeps an owner."""

from django.db import transaction

from processing.errors import InputError
from studies.access import audit
from studies.access.models import Membership, Role, User


@transaction.atomic
def set_role(membership: Membership, role: Role | None, actor: User) -> None:
    """No role removes the member."""
    study = membership.study
    if role != Role.OWNER:
        owners = study.memberships.select_for_update().filter(role=Role.OWNER, user__is_active=True)
        if all(owner == membership for owner in owners):
            raise InputError("A study needs an owner. Make someone else an owner first.")
        # Otherwise a former owner could come back through a link that they made earlier.
        study.invitations.filter(created_by=membership.user).delete()
    if role is None:
        membership.delete()
        audit.record(study, actor, "Removed a member", membership.user.name)
    else:
        membership.role = role
        membership.save()
        audit.record(study, actor, "Changed a role", str(membership))


@transaction.atomic
def hand_over(owner: Membership, heir: User, actor: User) -> None:
    """The former owner stays on as an editor."""
    if heir == owner.user or not heir.is_active:
        raise InputError("Hand the study to someone else, whose account is active.")
    owner.study.memberships.update_or_create(user=heir, defaults={"role": Role.OWNER})
    audit.record(owner.study, actor, "Handed over the study", f"From {owner.user} to {heir}")
    set_role(owner, Role.EDITOR, actor)
