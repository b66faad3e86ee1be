"""One-time links for a forgotten password. A link dies when the password changes."""

import axes.utils
from django.contrib.auth.tokens import default_token_generator
from django.core.cache import cache
from django.db import transaction
from django.urls import reverse

from studies.access import mail
from studies.access.administration import revoke_tokens
from studies.access.models import User

_BETWEEN_MAILS_S = 300


def reset_path(user: User) -> str:
    return reverse("access:reset", args=[f"{user.pk}-{default_token_generator.make_token(user)}"])


def holder_of(reset_token: str) -> User | None:
    number, _, token = reset_token.partition("-")
    if not number.isdecimal() or len(number) > 18:
        return None
    user = User.objects.filter(pk=int(number), is_active=True).first()
    return user if default_token_generator.check_token(user, token) else None


def mail_reset_link(email: str) -> None:
    user = User.objects.filter(email=email.lower(), is_active=True).first()
    if user and cache.add(mailed := f"reset-mail-{user.pk}", True, _BETWEEN_MAILS_S):
        text = (
            f"This link works once, within a day:\n\n{mail.lab_url(reset_path(user))}\n\n"
            "If you did not ask for it, you need do nothing.\n"
        )
        if not mail.send(user, "choose a new password", text):
            cache.delete(mailed)


@transaction.atomic
def reset_password(user: User, password: str) -> None:
    """Whoever else may have had the account loses their sessions and their API tokens."""
    user.set_password(password)
    user.save(update_fields=["password"])
    revoke_tokens(user)
    axes.utils.reset(username=user.email)
