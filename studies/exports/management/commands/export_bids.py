from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from processing.workspace import Progress
from studies.access import audit
from studies.access.studies import study_named
from studies.exports.bids.dataset import write_bids
from studies.files.destination import whole_or_not_at_all, written


class Command(BaseCommand):
    help = "Write a study's signals, trials and ratings as a zipped BIDS data set."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("path", type=Path, metavar="FILE.zip")

    def handle(self, *args: Any, slug: str, path: Path, **options: Any) -> str:
        study = study_named(slug)
        if path.exists():
            raise CommandError(f"{path} already exists. Give another name, or remove it.")
        with whole_or_not_at_all(path) as partial:
            write_bids(study, partial, Progress())
        audit.record(study, None, "Exported the study as BIDS")
        return written(path)
