"""Runs that are queued together, and what they show together."""

from dataclasses import replace

from django.db import transaction

from processing.errors import InputError
from processing.evaluation.comparison import compare, sweep_curve
from processing.evaluation.settings import RunSpec
from processing.findings import Section
from processing.methods import describe
from studies.access.models import Study, User
from studies.access.revisions import until_changed
from studies.jobs.models import ACTIVE
from studies.runs.consent import require_consent
from studies.runs.models import Run, Series
from studies.runs.outline import study_outline
from studies.runs.settings_text import method_schemas
from studies.runs.start_run import start_run

MAX_SWEEP_VALUES = 30
MAX_COMPARED = 12
_SWEEP_GROUPS = 5


@transaction.atomic
def start_sweep(
    study: Study,
    user: User | None,
    spec: RunSpec,
    varied: str,
    values: list[str],
    source: Run | None,
) -> Series:
    """One run for each value. If any is refused, none is queued."""
    values = list(dict.fromkeys(values))
    if not 2 <= len(values) <= MAX_SWEEP_VALUES:
        raise InputError(f"A sweep needs from 2 to {MAX_SWEEP_VALUES} different values.")
    description = describe(spec.method)
    title = f"{description.title} by {_setting_title(spec.method, varied).lower()}"
    series = study.series.create(kind=Series.SWEEP, varied=varied, title=title)
    outline, settings = study_outline(study), dict(spec.settings)
    if settings.get("groups") is None:
        settings["groups"] = _SWEEP_GROUPS
    for value in values:
        cell = replace(spec, settings=settings | {varied: value})
        start_run(
            study, user, cell, source=source, outline=outline, series=series, series_key=value
        )
    return series


@transaction.atomic
def start_experiment(study: Study, user: User | None, method: str) -> Series:
    """All of the runs that the study allows, unless they are already under way."""
    description = describe(method)
    if under_way := study.series.filter(kind=method, runs__job__state__in=ACTIVE).first():
        return under_way
    outline = study_outline(study)
    series = study.series.create(kind=method, title=description.experiment_title)
    for name, spec in description.experiment(outline).specs.items():
        start_run(study, user, spec, outline=outline, series=series, series_key=name)
    return series


def series_sections(series: Series) -> list[Section]:
    """From the runs that have finished so far."""
    finished = series.runs.exclude(result=None).order_by("number")
    require_consent(*finished.only("study", "number"))
    results = tuple(finished.values_list("result", flat=True))
    return _sections(series.study, series, results) if results else []


def _runs_with(study: Study, results: tuple[int | None, ...]) -> list[Run]:
    runs = study.runs.filter(result__in=results).order_by("number")
    return list(runs.select_related("result").defer("summary_data"))


@until_changed
def _sections(study: Study, series: Series, results: tuple[int, ...]) -> list[Section]:
    """Scoring dozens of runs again on their shared windows takes seconds."""
    runs = _runs_with(study, results)
    if series.kind != Series.SWEEP:
        return describe(series.kind).experiment_findings({r.series_key: r.loaded for r in runs})
    numeric = all(type(run.settings[series.varied]) in (int, float) for run in runs)
    cells = [
        (run.settings[series.varied] if numeric else run.series_label, run.loaded) for run in runs
    ]
    return list(sweep_curve(_setting_title(runs[0].method, series.varied), cells))


def _setting_title(method: str, name: str) -> str:
    return method_schemas(method)[name]["title"]


def compare_runs(runs: list[Run]) -> list[Section]:
    """Finished evaluations, side by side on the windows that they share."""
    if not 2 <= len(runs) <= MAX_COMPARED:
        raise InputError(f"Tick from 2 to {MAX_COMPARED} finished runs to compare them.")
    require_consent(*runs)
    return _comparison(runs[0].study, tuple(run.result_id for run in runs))


@until_changed
def _comparison(study: Study, results: tuple[int | None, ...]) -> list[Section]:
    runs = _runs_with(study, results)
    return compare({f"Run {run.number}": run.loaded for run in runs})
