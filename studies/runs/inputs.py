"""What a run read, and how that shows that it has gone stale."""

from collections import defaultdict
from collections.abc import Iterable

from processing.evaluation.targets import ATTRIBUTE_PREFIX, Target
from processing.kinds import Kind
from processing.methods import describe
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.recordings.checksums import Checksums, study_checksums
from studies.recordings.loading import Included
from studies.recordings.staleness import changes, signal_parts
from studies.runs.models import Run, RunInput


def freeze_inputs(run: Run, rows: Included) -> list[RunInput]:
    """Unsaved rows. Call it before reading the data, so that a change in between shows."""
    codes = dict(rows.visits.values_list("participant", "participant__code"))
    return [
        RunInput(run=run, participant_id=person, code=codes[person], checksums=checksums)
        for person, checksums in study_checksums(run.study).items()
        if person in codes
    ]


def stale_reasons(study: Study, runs: Iterable[Run]) -> dict[Run, list[str]]:
    """For each finished run whose inputs have changed, sentences on what did."""
    finished = {run: run.result_id for run in runs if run.result_id}
    if not finished:
        return {}
    reasons = _reasons(study, frozenset(finished.items()))
    return {run: list(reasons[run.pk]) for run in finished if reasons[run.pk]}


@until_changed
def _reasons(study: Study, results: frozenset[tuple[Run, int]]) -> dict[int, list[str]]:
    """A run's frozen inputs change only with its result, so that is a part of the question."""
    runs = [run for run, _ in results]
    now = study_checksums(study)
    codes = dict(study.participants.values_list("pk", "code"))
    then: dict[int, dict[int | None, Checksums]] = defaultdict(dict)
    frozen = RunInput.objects.filter(run__in=runs)
    for run_id, person, checksums in frozen.values_list("run", "participant", "checksums"):
        then[run_id][person] = checksums
    return {
        run.pk: changes(
            then[run.pk], now, codes, _reads(run), run.spec_today().settings["participants"]
        )
        for run in runs
    }


def _reads(run: Run) -> set[str]:
    """The parts that can change this run's result."""
    kinds = set(describe(run.method).kinds) - {Kind.TRIGGER}
    if channels := run.settings.get("channels"):
        kinds = {Kind(key.partition(":")[0].casefold()) for key in channels}
    parts = {"trials", *signal_parts(kinds)}
    if run.kind != Run.Kind.APPLICATION:
        for target in (run.target, *run.settings.get("more_targets", ())):
            parts |= {f"ratings:{name}" for name in Target.parse(target).dimensions}
            if target.startswith(ATTRIBUTE_PREFIX):
                parts.add(target)
    return parts
