from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from studies.access.studies import study_named
from studies.analyses.downloads import trial_rows
from studies.analyses.start_analysis import analyse_here
from studies.files.destination import whole_or_not_at_all
from studies.pages.assignments import add_assignments, parse_assignments
from studies.pages.downloads import MEDIA_TYPES, table_bytes


class Command(BaseCommand):
    help = "Write a row for each trial, with its ratings, features and quality."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the study")
        parser.add_argument("file", type=Path, help="a .csv or .parquet file to write")
        add_assignments(parser, "to_s=4 or baseline=before")

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> str:
        if (form := file.suffix[1:].lower()) not in MEDIA_TYPES:
            raise CommandError("Name a file that ends in .csv or .parquet.")
        with whole_or_not_at_all(file) as partial:
            analysis = analyse_here(study_named(slug), "table", parse_assignments(options["set"]))
            partial.write_bytes(b"".join(table_bytes(form, [trial_rows(analysis, None)])))
        return str(file)
