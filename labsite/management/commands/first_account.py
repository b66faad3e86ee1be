from typing import Any

from django.core.management.base import BaseCommand, CommandError

from studies.access.invitations import first_account_path
from studies.access.mail import lab_url


class Command(BaseCommand):
    help = "Print the one-time link that creates the lab's first account."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        path = first_account_path()
        if not path:
            raise CommandError("The lab already has an account. Its owner can invite you.")
        self.stdout.write(lab_url(path))
