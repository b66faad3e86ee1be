import json
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSpec
from processing.evaluation.summary import PREDICTORS, Summary
from processing.methods import DEFAULT_METHOD, method_names
from studies.access.studies import study_named
from studies.jobs.perform import jobs_run_here
from studies.pages.assignments import add_assignments, parse_assignments
from studies.runs.start_run import start_run


class Command(BaseCommand):
    help = "Run a method on a study, with no server needed, and wait for its scores."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the study")
        parser.add_argument(
            "--method",
            default=DEFAULT_METHOD,
            help=f"one of {', '.join(method_names())}; default: {DEFAULT_METHOD}",
        )
        parser.add_argument(
            "--target",
            default="",
            help="a rated dimension, its classes (valence-2, arousal-3), quadrant, condition or "
            "emotion; default: the method's own",
        )
        parser.add_argument(
            "--protocol",
            default="",
            help=f"one of {', '.join(Protocol)}; default: the method's own",
        )
        add_assignments(parser, "window_s=10 or stimuli=scary-1,scary-2")
        parser.add_argument(
            "--classes-from",
            type=int,
            metavar="RUN",
            help="the number of a run whose classes give dynamic-field the emotion's quality",
        )
        parser.add_argument("--json", action="store_true", help="print the whole summary as JSON")

    def handle(self, *args: Any, slug: str, method: str, target: str, **options: Any) -> str:
        study = study_named(slug)
        spec = RunSpec(method, target, options["protocol"], parse_assignments(options["set"]))
        source = study.runs.filter(number=options["classes_from"]).first()
        if options["classes_from"] is not None and source is None:
            raise CommandError(f"The study has no run {options['classes_from']}.")
        with jobs_run_here():
            run = start_run(study, None, spec, source=source)
        run.refresh_from_db()
        if options["json"]:
            about = {"run": run.number, "simulated": study.simulated}
            return json.dumps(run.summary.to_json() | about, allow_nan=False)
        simulated = " (simulated data)" if study.simulated else ""
        return "\n".join([f"{run}{simulated}", *_describe(run.summary)])


def _describe(summary: Summary) -> list[str]:
    metrics = {name: METRICS[name] for name in summary.intervals["model"]}
    lines = [
        f"{summary.protocol.label}: {summary.windows:,} windows, {summary.participants} people",
        "",
        " " * 16 + "".join(f"{metric.label:>19}" for metric in metrics.values()),
    ]
    for predictor, label in PREDICTORS.items():
        scores = summary.scores[predictor] or {}
        cells = (
            "–" if (score := scores.get(name)) is None else metric.text(score)
            for name, metric in metrics.items()
        )
        lines.append(f"{label:<16}" + "".join(f"{cell:>19}" for cell in cells))
    return [
        *lines,
        "",
        f"Conclusion: {summary.conclusion}",
        summary.verdict,
        *dict.fromkeys(summary.meaningless.values()),
        *summary.notes,
    ]
