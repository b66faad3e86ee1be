"""Importing files with no review: what they, a study.json and the study's kept answers settle."""

from pathlib import Path

from processing.errors import InputError
from processing.layouts.answers import Content
from processing.layouts.plan import Question
from processing.names import code_key
from studies.access import audit
from studies.access.models import Study, User
from studies.archives.bundles import is_manifest
from studies.archives.restore_study import restore
from studies.catalog.models import Visit
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Job, Queue
from studies.pages.wording import counted
from studies.uploads import transfers
from studies.uploads.batch_jobs import batch_of, start_job
from studies.uploads.known_study import known_files, known_study
from studies.uploads.models import Batch
from studies.uploads.whole_study import names_in, source_in
from studies.uploads.write_plan import PlanWriter


@task(Queue.PREPARE)
def import_path(attempt: Attempt, path: str) -> None:
    import_study(attempt, Path(path))


def start_import(batch: Batch, user: User) -> Job:
    return start_job(batch, user, import_batch, "Import a study")


@task(Queue.PREPARE)
def import_batch(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    # It holds everyone, so no one person could be erased from it.
    attempt.on_publish.append(lambda: transfers.erase(batch))
    import_study(attempt, source_in(batch.folder))


def import_study(attempt: Attempt, source: Path) -> None:
    from processing.layouts import plan_study

    attempt.advance(0, "Opening the study")
    if any(map(is_manifest, names_in(source))):
        restore(attempt, source)
        return
    study = attempt.study
    (unpacked := attempt.scratch / "unpacked").mkdir()
    plan = plan_study(source, unpacked, study.time_zone, known_study(study))
    attempt.log(
        f"Found the {plan.layout} layout with {counted(len(plan.participants), 'participant')}."
    )
    writer = PlanWriter(attempt, plan, reviewed=False)
    with attempt.writing():
        study.lock()
        # A command makes a study with no name but its slug. In the browser, someone chose it.
        if plan.name and not study.batches.exists():
            Study.objects.filter(pk=study.pk, name=study.slug).update(name=plan.name)
        _without_repeats(writer)
        writer.save()
        asked = [Question(*asked) for asked in writer.questions.items()]
        if (
            asked
            and not writer.rows
            and len(asked) == sum(f.content is not Content.NOTHING for f in plan.files)
        ):
            raise asked[0].error()
        for question in asked:
            attempt.log(str(question.error()))
        summary = _summary(writer)
        with attempt.publishing(summary, study.get_absolute_url()):
            audit.record(study, attempt.job.created_by, "Imported a study", summary)


def _summary(writer: PlanWriter) -> str:
    people = {visit.planned.participant for visit in writer.rows}
    recordings = sum(len(visit.recordings) for visit in writer.rows)
    trials = sum(len(visit.planned.trials) for visit in writer.rows)
    summary = f"Imported {counted(len(people), 'participant')}, {counted(recordings, 'recording')}"
    summary += f" and {counted(trials, 'trial')}."
    if writer.questions:
        summary += f" The log has a question about {counted(len(writer.questions), 'file')}."
    return summary + writer.withdrawn.summary


def _without_repeats(writer: PlanWriter) -> None:
    """A recording that its person has is passed over. A sheet could undo corrections, and stops."""
    rows = (
        Visit.objects.of(writer.study).exclude(trials=None).values_list("participant__code", "name")
    )
    with_trials = {(code_key(code), code_key(name)) for code, name in rows}
    others = {
        f.place for f in writer.plan.files if f.answers.columns or f.content is not Content.TRIALS
    }
    known = known_files(writer.study)
    for visit in writer.visits:
        who, name = visit.planned.participant, visit.planned.name
        from_a_sheet = any(schedule.source not in others for schedule in visit.schedules)
        if from_a_sheet and (code_key(who), code_key(name)) in with_trials:
            raise InputError(
                f"This study already has visit {name} of participant {who}, so nothing was "
                "imported. Import into a new study, or review the files under “Add data”."
            )
        repeats = {
            source or staged.row.name
            for staged, source, _ in visit.recordings
            if staged.originals
            and code_key(who) in known[frozenset(f.sha256 for f in staged.originals)]
        }
        visit.recordings = [
            one for one in visit.recordings if (one[1] or one[0].row.name) not in repeats
        ]
        for place in sorted(repeats):
            writer.attempt.log(f"{place} is in the study already.")
