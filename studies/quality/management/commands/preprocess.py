from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from processing.features.settings import PreprocessSettings
from studies.access import audit
from studies.access.studies import study_named
from studies.files.destination import whole_or_not_at_all
from studies.jobs.perform import jobs_run_here
from studies.pages.assignments import add_assignments, parse_assignments
from studies.pages.downloads import MEDIA_TYPES, table_bytes
from studies.quality import table
from studies.quality.models import Preprocessing
from studies.quality.preprocessing import start_preprocessing
from studies.quality.saved_settings import saved_settings


class Command(BaseCommand):
    help = "Clean a study's signals and make its feature table, with no server needed, and wait."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_assignments(parser, ", ".join(PreprocessSettings.model_fields))
        parser.add_argument("--output", type=Path, metavar="FILE", help="a .csv or .parquet")

    def handle(self, *args: Any, slug: str, output: Path | None, **options: Any) -> str:
        study = study_named(slug)
        form = output.suffix.lower().lstrip(".") if output else ""
        if output and form not in MEDIA_TYPES:
            raise CommandError("--output takes a name that ends in .csv or .parquet.")
        values = saved_settings(study) | parse_assignments(options["set"])
        # An emptied length means none, as it does on the form.
        values |= {name: None for name in ("window_s", "step_s") if values[name] == ""}
        with jobs_run_here():
            job = start_preprocessing(study, None, PreprocessSettings.parse(values))
        if output:
            with whole_or_not_at_all(output) as partial, partial.open("wb") as file:
                file.writelines(table_bytes(form, table.parts(Preprocessing.objects.get(job=job))))
            audit.record(study, None, "Downloaded the feature table")
        return job.message
