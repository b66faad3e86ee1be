"""Personal tokens for scripts."""

from datetime import timedelta

from django.utils import timezone

from studies.access.models import User
from studies.access.tokens import digest, new_token
from studies.api.models import Token

_PREFIX = "valab_"  # so that a token left in a script is recognised for what it is
_LAST_USE_PRECISION = timedelta(minutes=1)


def issue(user: User, name: str) -> str:
    """The secret, which cannot be had again."""
    secret = _PREFIX + new_token()
    user.api_tokens.create(name=name, digest=digest(secret))
    return secret


def holder_of(secret: str) -> User | None:
    valid = Token.objects.filter(digest=digest(secret), user__is_active=True)
    if (token := valid.select_related("user").first()) is None:
        return None
    now = timezone.now()
    # A script that polls should not take the database's write lock each time.
    if token.last_used_at is None or now - token.last_used_at > _LAST_USE_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user
