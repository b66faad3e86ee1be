"""Importing a whole study: everything is read and staged first, then saved in one transaction."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from processing.errors import InputError
from processing.layouts.plan import PlannedVisit, StudyPlan
from processing.names import code_key
from studies.access import audit
from studies.access.models import Study, User
from studies.archives.bundles import is_manifest
from studies.archives.restore_study import restore
from studies.catalog.codes import check_codes
from studies.catalog.models import Participant, Stimulus, Visit
from studies.catalog.register import Register
from studies.catalog.withdrawn_codes import WithdrawnCodes
from studies.files.store import StagedFile, keep, stage_copy
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Job, Queue
from studies.pages.wording import counted
from studies.recordings.models import RatingFile
from studies.recordings.saving import StagedRecording, save_recording, save_trials, stage_recording
from studies.stimuli.media import set_media
from studies.uploads import transfers
from studies.uploads.batch_jobs import batch_of, start_job
from studies.uploads.models import Batch
from studies.uploads.whole_study import names_in, source_in
from studies.visits.models import KeptRatings


@dataclass(frozen=True)
class _StagedVisit:
    planned: PlannedVisit  # without its recordings, whose samples are on disk by now
    recordings: list[StagedRecording]
    rating_files: dict[Path | None, StagedFile]


@task(Queue.PREPARE)
def import_path(attempt: Attempt, path: str) -> None:
    import_study(attempt, Path(path))


def start_import(batch: Batch, user: User) -> Job:
    """Takes a batch that holds a whole study."""
    return start_job(batch, user, import_batch, "Import a study")


@task(Queue.PREPARE)
def import_batch(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    # It holds everyone, so no one person could be erased from it.
    attempt.on_publish.append(lambda: transfers.erase(batch))
    import_study(attempt, source_in(batch.folder))


def import_study(attempt: Attempt, source: Path) -> None:
    attempt.advance(0, "Opening the study")
    if any(map(is_manifest, names_in(source))):
        restore(attempt, source)
    else:
        _import_layout(attempt, source)


def _import_layout(attempt: Attempt, source: Path) -> None:
    from processing.layouts import read_study

    (unpacked := attempt.scratch / "unpacked").mkdir()
    plan = read_study(source, unpacked, attempt.study.time_zone)
    withdrawn = WithdrawnCodes(attempt.study)
    staying = tuple(one for one in plan.participants if one.code not in withdrawn)
    left_out, plan = len(plan.participants) - len(staying), replace(plan, participants=staying)
    people = counted(len(plan.participants), "participant")
    attempt.log(f"Found the {plan.layout} layout with {people}.")
    for note in plan.notes:
        attempt.log(note)

    visits = []
    with ThreadPoolExecutor(2) as pool:  # one visit is stored while polars parses the next
        numbers = range(len(plan.visits))
        for visit in pool.map(lambda number: _stage_visit(plan, number, attempt.scratch), numbers):
            if (participant := visit.planned.participant) in withdrawn:
                continue
            visits.append(visit)
            attempt.advance(0.95 * len(visits) / len(numbers), f"Read participant {participant}")
            for note in visit.planned.notes:
                attempt.log(f"Participant {participant}: {note}")
    media = {
        stimulus.code: stage_copy(stimulus.media, attempt.scratch)
        for stimulus in plan.stimuli
        if stimulus.media
    }

    check_codes(source.name, *_codes_in(plan, visits))
    study, user = attempt.study, attempt.job.created_by
    recordings = counted(sum(len(visit.recordings) for visit in visits), "recording")
    trials = counted(sum(len(visit.planned.trials) for visit in visits), "trial")
    summary = f"Imported {people}, {recordings} and {trials}."
    if left_out:
        summary += f" Left out {counted(left_out, 'participant')} who withdrew."
    with attempt.publishing(summary, study.get_absolute_url()):
        _refuse_repeats(study, visits)
        _describe(study, plan)
        register = Register(study)
        participants = {one.code: register.enter_participant(one) for one in plan.participants}
        stimuli = {one.code: register.enter_stimulus(one, correcting=False) for one in plan.stimuli}
        for visit in visits:
            _save_visit(participants[visit.planned.participant], visit)
        _add_media(attempt, {stimuli[code]: file for code, file in media.items()})
        audit.record(study, user, "Imported a study", summary)


def _stage_visit(plan: StudyPlan, number: int, scratch: Path) -> _StagedVisit:
    (folder := scratch / f"visit-{number}").mkdir()
    planned = plan.visits[number](folder)
    recordings, notes = [], list(planned.notes)
    for placed in planned.recordings:
        try:
            recordings.append(stage_recording(placed, scratch))
        except InputError as error:
            notes.append(f"A file was skipped. {error}")
    return _StagedVisit(
        replace(planned, recordings=(), notes=tuple(notes)),
        recordings,
        {path: stage_copy(path, scratch) for path in planned.rating_files},
    )


def _codes_in(plan: StudyPlan, visits: list[_StagedVisit]) -> Iterator[str]:
    yield from (person.code for person in plan.participants)
    for stimulus in plan.stimuli:
        yield from (stimulus.code, stimulus.intended_emotion)
    for visit in visits:
        yield visit.planned.name
        for trial in visit.planned.trials:
            yield from (trial.stimulus, trial.condition, trial.emotion)
            for rating in trial.ratings:
                yield from (rating.dimension, rating.rater)


def _refuse_repeats(study: Study, visits: list[_StagedVisit]) -> None:
    rows = Visit.objects.of(study).values_list("participant__code", "name")
    existing = {(code_key(code), code_key(name)) for code, name in rows}
    for visit in visits:
        if (code_key(visit.planned.participant), code_key(visit.planned.name)) in existing:
            raise InputError(
                f"This study already has visit {visit.planned.name} of participant "
                f"{visit.planned.participant}, so nothing was imported. Import into a new study, "
                "or add these as separate files under “Add data”."
            )


def _describe(study: Study, plan: StudyPlan) -> None:
    study.refresh_from_db()
    study.simulated |= plan.simulated
    study.time_zone = plan.time_zone or study.time_zone
    # A command makes a study with no name but its slug. In the browser, someone chose it.
    if plan.name and study.name == study.slug and not study.batches.exists():
        study.name = plan.name
    study.save()


def _add_media(attempt: Attempt, files: dict[Stimulus, StagedFile]) -> None:
    """Earlier participants saw what a stimulus already has, so that is never replaced."""
    study, new = attempt.study, {}
    for stimulus, file in files.items():
        if stimulus.original is None:
            new[stimulus] = file
        elif stimulus.original.sha256 != file.sha256:
            attempt.log(f"{stimulus} keeps its own media, which differs from {file.name}.")
    set_media(study, {row: keep(study, file) for row, file in new.items()}, attempt.job.created_by)


def _save_visit(participant: Participant, staged: _StagedVisit) -> None:
    planned = staged.planned
    visit = participant.visits.create(name=planned.name, started_at=planned.started_at)
    save_trials(visit, planned.trials)
    for recording in staged.recordings:
        save_recording(visit, recording)
    originals = {
        path: RatingFile.objects.create(visit=visit, file=keep(participant.study, file))
        for path, file in staged.rating_files.items()
    }
    for file, path in planned.ratings:
        kept = KeptRatings.from_file(visit, file)
        kept.original = originals.get(path)
        kept.save()
