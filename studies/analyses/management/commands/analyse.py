import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from processing.analysis import DEFAULT_QUESTION, QUESTIONS
from processing.errors import InputError
from processing.findings import Table
from studies.access.studies import study_named
from studies.analyses.downloads import script_zip
from studies.analyses.start_analysis import analyse_here
from studies.charts.tables import shown_rows
from studies.files.destination import whole_or_not_at_all
from studies.pages.assignments import add_assignments, parse_assignments


class Command(BaseCommand):
    help = "Test a measure between conditions or groups, or relate it to another."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the study")
        parser.add_argument(
            "--measure",
            help="a rating, a feature such as eda.tonic_mean, or all; default: the ratings",
        )
        parser.add_argument(
            "--by",
            action="append",
            metavar="FACTOR",
            help="condition (the default), stimulus, visit, event or an attribute; may be repeated",
        )
        parser.add_argument(
            "--against", help="a measure or attribute to correlate the measure with"
        )
        parser.add_argument(
            "--question",
            choices=list(QUESTIONS),
            help="default: relation with --against, or else differences",
        )
        add_assignments(parser, "from_s=2 or baseline=before")
        parser.add_argument(
            "--script", type=Path, metavar="FILE.zip", help="write the R script and its table"
        )
        parser.add_argument("--json", action="store_true", help="print every number as JSON")

    def handle(self, *args: Any, slug: str, question: str | None, **options: Any) -> str:
        study = study_named(slug)
        values: dict[str, Any] = {
            name: options[name] for name in ("measure", "against") if options[name]
        }
        if options["by"]:
            values["by"] = [name for given in options["by"] for name in given.split(",")]
        values |= parse_assignments(options["set"])
        question = question or ("relation" if "against" in values else DEFAULT_QUESTION)
        analysis = analyse_here(study, question, values)
        report = analysis.report
        if options["script"]:
            if not report.script:
                raise InputError(f"Analysis {analysis.number} has no tests that R could repeat.")
            with whole_or_not_at_all(options["script"]) as partial:
                partial.write_bytes(script_zip(analysis, None))
        if options["json"]:
            about = {"analysis": analysis.number, "simulated": study.simulated}
            words = report.model_dump(include={"sentences", "warnings", "methods"})
            return json.dumps(report.numbers | about | words, allow_nan=False)
        tables = (
            "\n".join(_lines(block, section.title))
            for section in report.sections
            for block in section.blocks
            if isinstance(block, Table)
        )
        title = f"{analysis}{' (simulated data)' * study.simulated}"
        return "\n\n".join([title, *report.sentences, *report.warnings, *tables])


def _lines(table: Table, section: str) -> Iterator[str]:
    yield f"{section}. {table.title}" if section else table.title
    rows = [[each.label for each in table.columns]]
    rows += [[cell.text for cell in row] for row in shown_rows(table)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if each.format == "text" else str.rjust for each in table.columns]
    for row in rows:
        yield "  ".join(
            pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)
        ).rstrip()
