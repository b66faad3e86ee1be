"""A long run on several workers: parts that prepare people, then parts that fit folds."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from processing.errors import InputError
from processing.evaluation import engine
from processing.evaluation.arms import FoldAnswers
from processing.evaluation.contract import EarlierClasses
from processing.evaluation.outline import Outline
from processing.evaluation.planning import Plan
from processing.evaluation.result import Result
from processing.evaluation.spreading import deal, pack_answers, unpack_answers
from processing.methods.running import plan_run
from processing.study import Study
from processing.workspace import Workspace
from studies.jobs import parts
from studies.jobs.attempt import Attempt, thread_budget
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.recordings.loading import included, load_study
from studies.runs.inputs import corrects_pupil, freeze_inputs
from studies.runs.models import Run, RunInput
from studies.runs.outline import without_left_out
from studies.runs.versions import library_versions
from studies.stimuli.pupils import read_brightness, with_pupils_corrected


@dataclass
class LoadedRun:
    """Each process loads a run once, however many of its parts it does."""

    run: Run
    inputs: list[RunInput]
    data: Study
    on_pupils: str  # whether their size was corrected for light
    _evaluation: engine.Evaluation | None = None

    @classmethod
    def of(cls, attempt: Attempt) -> "LoadedRun":
        if "run" not in attempt.memory:
            run = (attempt.job.whole or attempt.job).run
            run.settings = without_left_out(run.study, run.settings)
            rows = included(run.study, run.settings["participants"])
            if corrects_pupil(run):
                read_brightness(attempt, rows)
            inputs, on_pupils = freeze_inputs(run, rows), ""
            data = load_study(rows, with_ratings=run.kind != Run.Kind.APPLICATION)
            if corrects_pupil(run):
                data, on_pupils = with_pupils_corrected(attempt, data, by_condition=False)
            attempt.memory["run"] = cls(run, inputs, data, on_pupils)
        return attempt.memory["run"]

    @cached_property
    def plan(self) -> Plan:
        return plan_run(self.run.spec, Outline.of(self.data))

    @cached_property
    def digest(self) -> str:
        """Of the data as it was loaded, which an edit made meanwhile cannot slip past."""
        import joblib

        visits = [
            (v.participant, v.name, v.trials, [(s.name, s.fingerprint) for s in v.signals])
            for v in self.data.visits
        ]
        earlier = self.run.source.result_id if self.run.source else None
        facts = (joblib.hash(visits), self.run.spec, earlier, library_versions())
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def evaluation(self, workspace: Workspace) -> engine.Evaluation:
        if self._evaluation is None:
            step = workspace.part(*engine.PREPARING)
            self._evaluation = engine.prepare(self.data, self.plan, step, self._earlier())
        return self._evaluation

    def _earlier(self) -> EarlierClasses | None:
        source = self.run.source
        if source and source.result is None:
            raise InputError(f"Run {source.number} has no results. Run it again first.")
        return source.loaded.classes_at if source else None


def evaluate_run(attempt: Attempt) -> Result:
    loaded, job = LoadedRun.of(attempt), attempt.job
    places = parts.places_to_share(job) if loaded.plan.seconds >= settings.VALAB_SPREAD_S else 0
    if places:
        people = deal(range(len(loaded.plan.outline.participants)), places, thread_budget(places))
        parts.split_once(attempt, prepare_people, "Preparing the signals", loaded.digest, people)
    evaluation = loaded.evaluation(attempt.workspace)
    if places:
        attempt.advance(engine.FITTING[0], "Fitting folds")
        threads = 1 if evaluation.arms[0].method.groups_in_turn else thread_budget(places)
        groups = deal(range(len(evaluation.groups)), places, threads)
        parts.split_once(attempt, fit_folds, "Fitting folds", loaded.digest, groups)
    fitted: dict[int, FoldAnswers] = {}
    for answer in parts.answers(job, loaded.digest) if job.parts.exists() else ():
        fitted |= unpack_answers(answer)
    return evaluation.finish(fitted, attempt.workspace)


@task(Queue.TRAIN)
def prepare_people(attempt: Attempt, inputs: str, numbers: list[int]) -> None:
    if (loaded := LoadedRun.of(attempt)).digest == inputs:
        everyone = sorted(loaded.plan.outline.participants)
        people = [everyone[number] for number in numbers]
        engine.prepare_people(loaded.data, loaded.plan, people, attempt.workspace)
        parts.finish_part(attempt, _share(engine.PREPARING, len(people) / len(everyone)))


@task(Queue.TRAIN)
def fit_folds(attempt: Attempt, inputs: str, numbers: list[int]) -> None:
    if (loaded := LoadedRun.of(attempt)).digest == inputs:
        evaluation = loaded.evaluation(attempt.workspace)
        answer = pack_answers(evaluation.fit(numbers, attempt.workspace))
        share = _share(engine.FITTING, len(numbers) / len(evaluation.groups))
        parts.finish_part(attempt, share, answer)


def _share(stretch: tuple[float, float], fraction: float) -> float:
    return (stretch[1] - stretch[0]) * fraction
