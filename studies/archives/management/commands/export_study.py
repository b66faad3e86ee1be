from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from processing.workspace import Progress
from studies.access import audit
from studies.access.studies import study_named
from studies.archives.study_archive import write_archive
from studies.files.destination import whole_or_not_at_all, written
from studies.files.store import temporary_folder


class Command(BaseCommand):
    help = "Write a study to an archive that `valab import_study` restores."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> str:
        study = study_named(slug)
        with whole_or_not_at_all(file) as partial, temporary_folder(study) as scratch:
            write_archive(study, partial, scratch, Progress())
        audit.record(study, None, "Exported the study")
        return written(file)
