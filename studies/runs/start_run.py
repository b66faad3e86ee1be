"""Making runs. Pages, commands and the API all come through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.saved_models import read_card
from processing.evaluation.settings import RunSpec
from processing.methods import describe
from processing.methods.running import plan_run
from studies.access import audit
from studies.access.models import Study, User
from studies.files.store import release_unused
from studies.jobs import lifecycle
from studies.jobs.models import ACTIVE
from studies.quality.saved_settings import saved_cleaning
from studies.runs.consent import require_consent
from studies.runs.models import Run
from studies.runs.outline import study_outline, without_left_out
from studies.runs.run_job import classifier_model, execute_run


def start_run(
    study: Study,
    user: User | None,
    spec: RunSpec,
    kind: str = Run.Kind.EVALUATION,
    source: Run | None = None,
    outline: Outline | None = None,
    **fields: Any,
) -> Run:
    """Queues a run, or raises InputError. `source` is a classifier, for a method that takes one."""
    reviewed = saved_cleaning(study, describe(spec.method).settings)
    spec = replace(spec, settings={**reviewed, **spec.settings})
    plan = plan_run(spec, outline or study_outline(study))
    if kind == Run.Kind.SELECTION and not plan.description.selection:
        raise InputError(f"{plan.description.title} does not select features.")
    if source and not plan.description.takes_earlier_run:
        raise InputError(f"{plan.description.title} does not take another run's predictions.")
    if source and not (source.summary_data and source.summary.classes):
        raise InputError(f"Run {source.number} has no predicted classes. Choose one that has.")
    if source:
        require_consent(source)
    return _queue(study, user, plan.spec, kind=kind, source=source, **fields)


def start_application(
    source: Run, study: Study, user: User | None, participants: Sequence[str] = ()
) -> Run:
    """Applies a run's final model to people in `study`; no codes means everyone."""
    if source.model is None:
        raise InputError("This run kept no final model. Clone it with “Keep a final model” on.")
    require_consent(source)  # a model can hold its training windows
    classifier_model(source)
    outline = study_outline(study)
    if not outline.trials:
        raise InputError(f"{study} has no stimulus trials to predict. Add them first.")
    card = read_card(source.model.path.read_bytes())
    if obstacle := card.obstacle(outline.channels):
        raise InputError(obstacle)
    chosen = {"participants": list(participants), "channels": list(card.channels)}
    spec = replace(source.spec, settings=source.settings | chosen)
    return _queue(study, user, spec, kind=Run.Kind.APPLICATION, source=source)


def unseen_people(run: Run) -> list[str]:
    """The codes of the study's participants from whom the run's model learned nothing."""
    scored = [person.participant for person in run.summary.per_participant] if run.model else []
    unseen = run.study.participants.exclude(code__in=scored)
    if not (codes := list(unseen.values_list("code", flat=True))):
        raise InputError("The model was trained on everyone in this study. Add new participants.")
    return codes


def start_again(run: Run, user: User | None) -> Run:
    """The same run on today's data."""
    spec = replace(run.spec, settings=without_left_out(run.study, run.spec_today().settings))
    source = run.source and _newest_repeat(run.source)
    if run.kind != Run.Kind.APPLICATION:
        return start_run(run.study, user, spec, run.kind, source)
    if source is None:
        raise InputError("The run whose model this applied has been removed.")
    return start_application(source, run.study, user, spec.settings["participants"])


def _newest_repeat(run: Run) -> Run:
    """Itself, unless it has been run again since."""
    same = {name: getattr(run, name) for name in ("kind", "method", "target", "protocol")}
    later = run.study.runs.filter(number__gt=run.number, **same).exclude(result=None)
    if not later:
        return run
    settings = without_left_out(run.study, run.spec_today().settings)
    return next((r for r in later if settings.items() <= r.spec_today().settings.items()), run)


@transaction.atomic
def _queue(study: Study, user: User | None, spec: RunSpec, **fields: Any) -> Run:
    study.lock()
    fields |= {"method": spec.method, "target": spec.target, "protocol": spec.protocol}
    # A form sent twice makes one run. A command must have its own, to wait for.
    if lifecycle.kept_here.get() is None:
        for waiting in study.runs.filter(job__state__in=ACTIVE, **fields):
            if waiting.settings == spec.settings:
                return waiting
    number = study.take_number("last_run_number", study.runs)
    run = Run(study=study, number=number, settings=spec.settings, **fields)
    run.job = execute_run.enqueue(study, user, str(run))
    run.save()
    audit.record(study, user, "Started a run", str(run))
    return run


@transaction.atomic
def remove_run(run: Run, user: User | None) -> None:
    lifecycle.cancel(run.job)  # first, so that its job can add no rows while they are deleted
    run.job.delete()
    run.study.series.filter(runs=None).delete()
    release_unused(run.study)
    audit.record(run.study, user, "Removed a run", str(run))
