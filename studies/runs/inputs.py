"""What a run read, and how that shows that it has gone stale."""

from collections.abc import Iterable
from dataclasses import replace

from processing.evaluation.protocols import Told
from processing.evaluation.targets import ATTRIBUTE_PREFIX, Target
from processing.kinds import Kind
from processing.methods import describe
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.recordings.checksums import (
    BRIGHTNESS,
    SCHEDULE,
    VISIT_ORDER,
    Checksums,
    ChecksumScope,
    study_checksums,
)
from studies.recordings.loading import Included
from studies.recordings.staleness import changes, frozen_by_result, signal_parts
from studies.runs.models import Run, RunInput

_NARROWED = "narrowed"  # marks the checksums of a run's own scope. Version 1 took whole parts
_READ_TOGETHER = (Kind.ACCELERATION, Kind.GAZE, Kind.EEG)  # cleaning one draws on the others


def freeze_inputs(run: Run, rows: Included) -> list[RunInput]:
    """Unsaved rows. Call it before reading the data, so that a change in between shows."""
    codes, scope = dict(rows.visits.values_list("participant", "participant__code")), _scope(run)
    mark = {} if scope == ChecksumScope() else {_NARROWED: "yes"}
    return [
        RunInput(run=run, participant_id=person, code=codes[person], checksums=checksums | mark)
        for person, checksums in study_checksums(run.study, scope).items()
        if person in codes
    ]


def corrects_pupil(run: Run) -> bool:
    """Version 1 had no such setting, and its models learned from the measured size."""
    return Kind.PUPIL in _chosen_kinds(run) and bool(run.settings.get("correct_pupil"))


def _chosen_kinds(run: Run) -> set[Kind]:
    if channels := run.settings.get("channels"):
        return set(map(Kind.of_channel, channels))
    return set(describe(run.method).kinds) - {Kind.TRIGGER}


def stale_reasons(study: Study, runs: Iterable[Run]) -> dict[Run, list[str]]:
    """For each finished run whose inputs have changed, or its source's, sentences on what did."""
    finished = {run: run.result_id for run in runs if run.result_id}
    if not finished:
        return {}
    own = _reasons(study, frozenset(finished.items()))
    reasons = {run: own[run.pk] + _source_reasons(run) for run in finished}
    return {run: found for run, found in reasons.items() if found}


def _source_reasons(run: Run) -> list[str]:
    """Without its own reasons, which may name the people of another study."""
    if run.source and stale_reasons(run.source.study, [run.source]):
        return [f"{run.source_text}, which is stale. Run that again first."]
    return []


@until_changed
def _reasons(study: Study, results: frozenset[tuple[Run, int]]) -> dict[int, list[str]]:
    """A run's frozen inputs change only with its result, so that is a part of the question."""
    runs = [run for run, _ in results]
    codes = dict(study.participants.values_list("pk", "code"))
    inputs = RunInput.objects.filter(run__in=runs)
    frozen = frozen_by_result(inputs.values_list("run", "participant", "code", "checksums"), codes)
    reasons, today = {}, dict[ChecksumScope, dict[int, Checksums]]()
    for run in runs:
        then = frozen[run.pk].checksums
        narrowed = any(_NARROWED in own for own in then.values())
        scope = _scope(run) if narrowed else ChecksumScope()
        scope = replace(scope, codes=frozen[run.pk].former_codes)
        now = today[scope] = today.get(scope) or study_checksums(study, scope)
        reads = parts_read(run, then.values()) | parts_read(run, now.values())
        chosen = run.spec_today().settings["participants"]
        reasons[run.pk] = changes(then, now, codes, reads, chosen)
    return reasons


def _scope(run: Run) -> ChecksumScope:
    chosen, description = run.settings["channels"], describe(run.method)
    whole_kinds = {*chosen, *_READ_TOGETHER}
    scope = ChecksumScope(
        channels=tuple(k for k in chosen if Kind.of_channel(k) not in whole_kinds)
    )
    # A model is applied to every clip, and each trial's condition lingers into the next.
    told = description.told(description.settings.parse(run.settings))
    if run.kind == Run.Kind.APPLICATION or told is Told.CONDITION:
        return scope
    stimuli, conditions = (tuple(run.settings[name]) for name in ("stimuli", "conditions"))
    return replace(scope, stimuli=stimuli, conditions=conditions)


def parts_read(run: Run, people: Iterable[Checksums]) -> set[str]:
    """The parts that can change this run's result, in a study of these people."""
    description, held = describe(run.method), set[str]().union(*people)
    kinds = _chosen_kinds(run)
    offered = {kind.value: kind for kind in sorted(kinds) if f"signal:{kind}" in held}
    read = description.reads(description.settings.parse(run.settings), offered)
    parts = {"trials", *signal_parts(read.values())}
    if Kind.PUPIL in read.values() and corrects_pupil(run):
        parts.add(BRIGHTNESS)
    if run.brief.get("conclusion"):  # only the controls read it, and version 1 had none
        parts |= {SCHEDULE, VISIT_ORDER}
    if run.kind != Run.Kind.APPLICATION:
        for target in (run.target, *run.settings.get("more_targets", ())):
            parts |= {f"ratings:{name}" for name in Target.parse(target).dimensions}
            if target.startswith(ATTRIBUTE_PREFIX):
                parts.add(target)
    return parts
