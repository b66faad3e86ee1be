from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from studies.archives.backups import back_up
from studies.files.destination import written


class Command(BaseCommand):
    help = "Back up the whole lab, which may be running, to one file."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        back_up(file)
        return written(file)
