"""A run's job: rows in, `processing` at work, files and scores out."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter

from processing.errors import InputError
from processing.evaluation.result import Result
from processing.evaluation.summary import Summary
from processing.features.cleaning_text import cleaning_paragraph
from processing.findings import Section
from processing.kinds import Kind
from processing.methods import describe, running
from processing.study import Study
from studies.files.store import keep, stage
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.lifecycle import drop_parts
from studies.jobs.models import Job, Queue
from studies.recordings.exclusions import Exclusions
from studies.recordings.loading import included
from studies.runs.consent import require_consent
from studies.runs.models import Run, RunInput
from studies.runs.run_parts import LoadedRun, evaluate_run
from studies.runs.versions import library_versions

SECTIONS = TypeAdapter(list[Section])


@task(Queue.TRAIN)
def execute_run(attempt: Attempt) -> None:
    attempt.advance(0, "Reading the study")
    if attempt.job.run.source:
        require_consent(attempt.job.run.source)
    loaded = LoadedRun.of(attempt)
    run, data = loaded.run, loaded.data
    work = {
        Run.Kind.EVALUATION: _evaluate,
        Run.Kind.SELECTION: _select,
        Run.Kind.APPLICATION: _apply,
    }
    files = {"result": attempt.scratch / "result", "model": attempt.scratch / "model"}
    work[Run.Kind(run.kind)](run, data, attempt, **files)
    run.versions = library_versions()
    staged = {
        part: stage(path, f"run-{run.number}-{part}.zip")
        for part, path in files.items()
        if path.exists()
    }
    with attempt.publishing(result_url=run.get_absolute_url()):
        for part, file in staged.items():
            setattr(run, part, keep(run.study, file))
        run.save(update_fields=["settings", "versions", "brief", "summary_data", *staged])
        RunInput.objects.bulk_create(loaded.inputs)
    drop_parts(Job.objects.filter(run=run))


def _evaluate(run: Run, data: Study, attempt: Attempt, result: Path, model: Path) -> None:
    kinds = LoadedRun.of(attempt).plan.outline.kinds
    exclusions = Exclusions.of(run.study, included(run.study, run.settings["participants"]), kinds)
    found = evaluate_run(attempt)
    account = {
        "notes": [*found.summary.notes, *_on_pupils(attempt, found.summary.channels)],
        "on_exclusions": exclusions.text,
        "on_signals": _on_signals(run, data, found.summary),
    }
    found = replace(found, summary=found.summary.model_copy(update=account))
    found.save(result)
    if found.model:
        model.write_bytes(found.model)
    summary = found.summary
    run.summary_data = summary.model_dump_json()
    run.brief = _brief(found)


def _on_signals(run: Run, data: Study, summary: Summary) -> str:
    own = describe(run.method).preparation(summary.settings)
    text = cleaning_paragraph(
        data, summary.channels, summary.features, own.filters if own else None
    )
    return f"{own.before} {text} {own.after}" if own else text


def _on_pupils(attempt: Attempt, channels: Iterable[str]) -> list[str]:
    note = LoadedRun.of(attempt).on_pupils
    return [note] if note and any(key.startswith(Kind.PUPIL) for key in channels) else []


def _brief(result: Result) -> dict[str, Any]:
    summary, strict = result.summary, (result.twin or result).summary
    return summary.model_dump(
        mode="json", include={"target", "classes", "scale", "beats", "conclusion", "participants"}
    ) | {
        "class_labels": summary.class_labels,
        "metric": summary.headline,
        "score": summary.headline_score,
        "twin": summary.twin and summary.twin.protocol.value,
        "others": [_brief(other) for other in result.others],
        "audience": strict.audience_verdict,
        "audience_viewers": strict.audience.fewest_viewers if strict.audience else 1,
        "unrated": result.unrated is not None,
    }


def _select(run: Run, data: Study, attempt: Attempt, result: Path, model: Path) -> None:
    select = resolve_name(describe(run.method).selection)
    result.write_bytes(SECTIONS.dump_json(select(data, run.spec, attempt.workspace)))


def classifier_model(run: Run) -> bytes | None:
    """What must give new people their classes before this run's own model can be applied."""
    if not describe(run.method).needs_classes(run.settings):
        return None
    if run.source is None or run.source.model is None:
        raise InputError(
            "This model reads a classifier's classes, and that run has no final model to find them "
            "for new people. Run the classifier with “Keep a final model” on, then clone this run "
            "and choose it."
        )
    return run.source.model.path.read_bytes()


def _apply(run: Run, data: Study, attempt: Attempt, result: Path, model: Path) -> None:
    if run.source is None or run.source.model is None:
        raise InputError("The model to apply has been removed.")
    file, classifier = run.source.model.path.read_bytes(), classifier_model(run.source)
    applied = running.apply_model(file, data, attempt.workspace, classifier)
    applied.predictions.save(result)
    run.brief = {
        "target": run.target,
        "classes": applied.card.classes,
        "scale": applied.card.scale,
        "participants": len(data.participants) - len(applied.skipped),
        "skipped": applied.skipped,
        "notes": [*applied.notes, *_on_pupils(attempt, applied.card.channels)],
        "audience": applied.card.audience_verdict,
    }
