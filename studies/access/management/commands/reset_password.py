from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from studies.access import administration
from studies.access.accounts import named_or_first
from studies.access.mail import lab_url
from studies.access.passwords import reset_path


class Command(BaseCommand):
    help = "Print a one-time link with which an account's holder chooses a new password."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, email: str, **options: Any) -> str:
        user = named_or_first(email)
        if user is None or not user.is_active:
            raise CommandError("That account is deactivated. An administrator can reactivate it.")
        administration.record(user, None, "Made a password reset link")
        return lab_url(reset_path(user))
