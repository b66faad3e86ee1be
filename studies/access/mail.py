"""Mail, for labs that have set it up. Everything also works without."""

import logging

from django.conf import settings
from django.core.mail import send_mail

from studies.access.models import User

logger = logging.getLogger(__name__)


def is_set_up() -> bool:
    return bool(settings.VALAB_EMAIL_URL)


def lab_url(path: str) -> str:
    """Never from a request, whose Host header is the sender's to choose."""
    return (settings.VALAB_URL or "http://127.0.0.1:8000") + path


def send(user: User, subject: str, text: str) -> None:
    if not is_set_up():
        return
    try:
        send_mail(f"VA Lab: {' '.join(subject.split())}", text, None, [user.email])
    except OSError as error:  # which SMTP's own errors are too
        logger.warning("Mail to account %s could not be sent: %s", user.pk, error)
