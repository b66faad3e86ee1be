from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.core.validators import slug_re

from studies.access.accounts import named_or_first
from studies.access.models import Study
from studies.access.studies import create_study
from studies.jobs.perform import run_here
from studies.uploads.import_study import import_path
from studies.withdrawal.delete_study import delete_study


class Command(BaseCommand):
    help = "Import a folder or zip that holds a whole study, and wait."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--study", required=True, metavar="SLUG", help="made if it is new")
        parser.add_argument("--owner", metavar="EMAIL", help="default: the first account")

    def handle(self, *args: Any, path: Path, study: str, owner: str | None, **options: Any) -> str:
        if not path.exists():
            raise CommandError(f"{path} does not exist.")
        if not slug_re.match(study) or len(study) > 60:
            raise CommandError("A slug is up to 60 letters, digits, hyphens and underscores.")
        user = named_or_first(owner)
        existing = Study.objects.filter(slug=study).first()
        target = existing or create_study(user, study, study)
        job = import_path.create(target, user, f"Import {path.name}", path=str(path.resolve()))
        try:
            return run_here(job).message
        except BaseException:
            if not existing:
                delete_study(target)
            raise
