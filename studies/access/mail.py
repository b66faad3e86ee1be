"""Mail, for labs that have set it up. Everything also works without."""

import logging

from django.conf import settings
from django.core.mail import send_mail

from studies.access.models import User

logger = logging.getLogger(__name__)
_PORT_FILE = "port"


def is_set_up() -> bool:
    return bool(settings.VALAB_EMAIL_URL)


def lab_url(path: str) -> str:
    """Never from a request, whose Host header is the sender's to choose."""
    return (settings.VALAB_URL or f"http://127.0.0.1:{_last_port()}") + path


def remember_port(port: int) -> None:
    """For workers and commands, which write links too."""
    (settings.VALAB_HOME / _PORT_FILE).write_text(str(port))


def _last_port() -> str:
    noted = settings.VALAB_HOME / _PORT_FILE
    return noted.read_text() if noted.exists() else "8000"


def send(user: User, subject: str, text: str) -> bool:
    """Says whether the mail server took it."""
    if not is_set_up():
        return False
    try:
        send_mail(f"VA Lab: {' '.join(subject.split())}", text, None, [user.email])
    except OSError as error:  # which SMTP's own errors are too
        logger.warning("Mail to account %s could not be sent: %s", user.pk, error)
        return False
    return True
