"""The one call with which every study view begins."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from studies.access.models import Membership, Role, Study, User


class Request(HttpRequest):
    """A request that has passed the sign-in middleware."""

    user: User
    membership: Membership
    htmx: Any


def authorise(request: Request, slug: str, role: Role = Role.VIEWER) -> Study:
    """The study, if the user holds `role` in it. Outsiders cannot tell that it exists."""
    memberships = Membership.objects.select_related("study")
    request.membership = get_object_or_404(memberships, study__slug=slug, user=request.user)
    if request.membership.role < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role. Ask an owner for it.")
    return request.membership.study


def membership_context(request: HttpRequest) -> dict[str, Any]:
    """Gives templates the study that the view authorised, and what the user may do in it."""
    membership = getattr(request, "membership", None)
    if membership is None:
        return {}
    return {
        "study": membership.study,
        "can_edit": membership.role >= Role.EDITOR,
        "is_owner": membership.role == Role.OWNER,
    }
