from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from studies.access.models import Study, User
from studies.archives.backups import restore_backup


class Command(BaseCommand):
    help = "Restore a backup into an empty lab."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        restore_backup(file)
        self.stderr.write("Repeat every withdrawal that was made after this backup.", str)
        return f"Restored. Studies: {Study.objects.count()}. Accounts: {User.objects.count()}."
