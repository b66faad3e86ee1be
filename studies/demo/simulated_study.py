"""A simulated study that goes through the real import and jobs."""

from django.db import transaction

from processing.analysis import DEFAULT_QUESTION
from processing.evaluation.settings import RunSpec
from studies.access.models import Study
from studies.access.studies import create_study
from studies.analyses.start_analysis import start_analysis
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.quality.preprocessing import start_preprocessing
from studies.runs.start_run import start_run
from studies.uploads.import_study import import_study

SLUG = "demo"
_RUNS = (
    RunSpec("features", "condition"),
    RunSpec("context", "arousal", settings={"more_targets": ["valence"], "keep_model": True}),
)


@transaction.atomic
def ensure_demo() -> None:
    if Study.objects.filter(slug=SLUG).exists():
        return
    study = create_study(
        None,
        "Demo study",
        SLUG,
        description="Simulated people watch generated videos. No real person was recorded.",
        simulated=True,
    )
    build_demo.enqueue(study, None, "Simulate and import the demo study")


@task(Queue.PREPARE)
def build_demo(attempt: Attempt) -> None:
    from processing.simulation.demo import write_demo

    attempt.advance(0, "Simulating people and videos")
    write_demo(folder := attempt.scratch / "demo")
    attempt.on_publish.append(lambda: _queue_analyses(attempt.study))
    import_study(attempt, folder)


def _queue_analyses(study: Study) -> None:
    start_analysis(study, None, DEFAULT_QUESTION, {})
    start_preprocessing(study)
    for spec in _RUNS:
        start_run(study, None, spec)
