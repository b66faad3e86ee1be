"""Finding accounts."""

from typing import Any

from django.http import HttpRequest

from processing.errors import InputError
from studies.access.models import User


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Sign-in ignores letter case, so the throttle must too."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return User.normalize_username(typed).strip().lower()


def named_or_first(email: str | None) -> User | None:
    """The account that a command acts for. There may be none yet."""
    if not email:
        return User.objects.filter(is_active=True).order_by("pk").first()
    try:
        return User.objects.get_by_natural_key(email)
    except User.DoesNotExist:
        raise InputError(f"No account has the email address {email}.") from None
