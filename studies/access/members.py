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
