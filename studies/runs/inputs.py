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
from studies.runs.models import Run, RunInput

_MOST_NAMED = 5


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
    return {run.pk: _changes(run, then[run.pk], now, codes) for run in runs}


def _changes(
    run: Run, then: dict[int | None, Checksums], now: dict[int, Checksums], codes: dict[int, str]
) -> list[str]:
    chosen, reads = run.spec_today().settings["participants"], _reads(run)
    people = defaultdict(list)
    for person, code in codes.items():
        if person not in then:
            if person in now and (not chosen or code in chosen):
                people["Added since"].append(code)
        elif person not in now:
            people["Left out since"].append(code)
        elif then[person] != now[person]:
            for part in sorted(then[person].keys() | now[person].keys()):
                if part in reads and then[person].get(part) != now[person].get(part):
                    people[f"{reads[part]} changed"].append(code)
    removed = ["A participant has been removed."] if None in then else []
    return removed + [f"{change}: {_some(found)}." for change, found in people.items()]


def _reads(run: Run) -> dict[str, str]:
    """The parts that can change this run's result, with their names."""
    kinds = set(describe(run.method).kinds) - {Kind.TRIGGER}
    if channels := run.settings.get("channels"):
        kinds = {Kind(key.partition(":")[0].casefold()) for key in channels}
    if Kind.PPG in kinds:  # pulse is cleaned with the accelerometer's help
        kinds.add(Kind.ACCELERATION)
    parts = {"trials": "Trials"} | {f"signal:{kind}": kind.label for kind in kinds}
    if run.kind != Run.Kind.APPLICATION:
        for target in (run.target, *run.settings.get("more_targets", ())):
            for name in Target.parse(target).dimensions:
                parts[f"ratings:{name}"] = f"{name.capitalize()} ratings"
            if target.startswith(ATTRIBUTE_PREFIX):
                parts[target] = Target.parse(target).label
    return parts


def _some(codes: list[str]) -> str:
    rest = len(codes) - _MOST_NAMED
    return ", ".join(codes[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
