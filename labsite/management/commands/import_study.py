from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.core.validators import slug_re
from django.db import transaction

from studies.access.accounts import named_or_first
from studies.access.models import Study
from studies.access.studies import create_study
from studies.jobs.models import ACTIVE, Job, State
from studies.jobs.perform import run_here
from studies.uploads.import_study import import_path
from studies.withdrawal.delete_study import delete_study


class Command(BaseCommand):
    help = "Import a study or a lab's own files, as a folder or a zip, and wait."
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
                _remove_if_unused(target, job)
            raise


@transaction.atomic
def _remove_if_unused(study: Study, failed: Job) -> None:
    """An import saves all or nothing, so whatever the study holds by now is someone else's work."""
    Study.objects.select_for_update().filter(pk=study.pk).first()
    others = study.jobs.exclude(pk=failed.pk).filter(state__in=[*ACTIVE, State.DONE])
    held = (others, study.participants, study.stimuli, study.batches)
    if not any(rows.exists() for rows in held):
        delete_study(study)
