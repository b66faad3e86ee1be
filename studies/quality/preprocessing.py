"""The jobs that clean and measure a study, and whether what they made still holds."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from processing.errors import InputError
from processing.features.settings import PreprocessSettings
from processing.windows import no_window_fits, windows_within
from processing.workspace import Workspace
from studies.access import audit
from studies.access.models import Study, User
from studies.access.revisions import until_changed
from studies.catalog.models import Visit
from studies.files.store import keep, release_unused
from studies.jobs import lifecycle
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import ACTIVE, Job, Queue, State
from studies.quality import table
from studies.quality.clean_channels import Subject, cleaning_settings, outdated, review
from studies.quality.models import FeatureRows, Preprocessing
from studies.quality.saved_settings import saved_settings, stimulus_durations_s
from studies.recordings.checksums import signal_checksums
from studies.recordings.loading import included, load_study
from studies.recordings.naming import channel_keys
from studies.stimuli.pupils import read_brightness, with_pupils_corrected

_CLEANING_SHARE = 0.7


def finished(study: Study) -> Preprocessing | None:
    return Preprocessing.objects.of(study).exclude(made_at=None).first()


@transaction.atomic
def start_preprocessing(
    study: Study, user: User | None = None, settings: PreprocessSettings | None = None
) -> Job:
    """Saves `settings`, if given, and queues the job in place of any that is under way."""
    settings = settings or PreprocessSettings.parse(saved_settings(study))
    keys = set(channel_keys(included(study).channels).values())
    if not keys:
        raise InputError("The study has no signals to preprocess. Add or include a recording.")
    if unknown := sorted(set(settings.channels) - keys):
        raise InputError(
            f"The study has no channel “{unknown[0]}”. In the preprocessing settings, "
            f"choose from: {', '.join(sorted(keys))}."
        )
    durations_s = stimulus_durations_s(study)
    if (
        durations_s
        and settings.window_s
        and not windows_within(np.array(durations_s), settings.window_s, 1).any()
    ):
        raise no_window_fits(settings.window_s, durations_s)
    row, _ = Preprocessing.objects.select_for_update().get_or_create(study=study)
    values = settings.model_dump(mode="json")
    if row.job:
        # A form sent twice makes one job. A command must have its own, to wait for.
        waiting = row.job.state == State.QUEUED and lifecycle.kept_here.get() is None
        if waiting and row.settings == values:
            return row.job
        lifecycle.cancel(row.job)
    row.settings, row.job = values, preprocess_study.enqueue(study, user, "Preprocess signals")
    row.save(update_fields=["settings", "job"])
    audit.record(study, user, "Started preprocessing")
    return row.job


@task(Queue.PREPARE)
def preprocess_study(attempt: Attempt) -> None:
    from processing.features.extract import preprocess

    study, workspace = attempt.study, attempt.workspace
    settings = PreprocessSettings.parse(saved_settings(study))
    rows = included(study)
    if settings.correct_pupil:
        read_brightness(attempt, rows)
    # Taken before the data is read, so that a change in between shows.
    checksums = signal_checksums(study)
    visits = list(rows.visits.select_related("participant"))
    data = load_study(rows, with_ratings=False)
    table.check_size(data, settings)
    subjects = [subject for visit in visits for subject in outdated(visit, settings)]
    _review_all(attempt, subjects, workspace.part(0, _CLEANING_SHARE))

    on_pupils = ""
    if settings.correct_pupil:
        data, on_pupils = with_pupils_corrected(attempt, data, by_condition=True)
    windows, features = preprocess(data, settings, workspace.part(_CLEANING_SHARE, 1))
    staged = list(table.stage_rows(windows, features, visits, attempt.scratch))
    message = (
        f"Channels cleaned anew: {len(subjects):,}. "
        f"Windows: {len(windows):,}. Features: {len(features.columns):,}. {on_pupils}"
    ).rstrip()
    with attempt.publishing(message, reverse("quality:features", args=[study.slug])):
        FeatureRows.objects.of(study).delete()
        present = set(study.participants.values_list("pk", flat=True))
        for part, file in staged:
            if part.participant_id in present:
                part.checksums = checksums.get(part.participant_id, {})
                part.file = keep(study, file)
                part.save()
        Preprocessing.objects.of(study).update(
            made_with=settings.model_dump(mode="json"),
            made_at=timezone.now(),
            columns=[table.describe(column) for column in features.columns],
            withheld=[table.describe(w.column) | {"reason": w.reason} for w in features.withheld],
        )
        release_unused(study)


def start_cleaning(study: Study, user: User, visit_id: int, channel_id: int | None = None) -> None:
    """A burst of edits makes one job, since one that is still waiting will see them all."""
    arguments = {"visit_id": visit_id, "channel_id": channel_id}
    if not clean_visit.jobs(study).filter(state=State.QUEUED, arguments=arguments).exists():
        clean_visit.enqueue(study, user, "Clean a visit after review", **arguments)


def is_being_cleaned(study: Study, visit_id: int) -> bool:
    return clean_visit.jobs(study).filter(state__in=ACTIVE, arguments__visit_id=visit_id).exists()


@task(Queue.PREPARE)
def clean_visit(attempt: Attempt, visit_id: int, channel_id: int | None) -> None:
    visits = Visit.objects.of(attempt.study).filter(pk=visit_id)
    also = [channel_id] if channel_id else []
    # Again after each pass: a quicker job for a later edit may have been overwritten by this one.
    while (visit := visits.first()) and (
        subjects := outdated(visit, cleaning_settings(attempt.study), also)
    ):
        _review_all(attempt, subjects, attempt.workspace)
    with attempt.publishing():
        release_unused(attempt.study)


def _review_all(attempt: Attempt, subjects: list[Subject], workspace: Workspace) -> None:
    # A batch at a time, so that few cleaned channels are in memory together.
    with ThreadPoolExecutor(workspace.threads) as pool:
        for done in range(0, len(subjects), workspace.threads):
            activity = f"Cleaning channel {done + 1:,} of {len(subjects):,}"
            workspace.progress.advance(done / len(subjects), activity)
            batch = subjects[done : done + workspace.threads]
            results = pool.map(lambda subject: subject.cleaning.result(workspace), batch)
            for subject, cleaned in zip(batch, results, strict=True):
                review(attempt, subject, cleaned)


@until_changed
def changed_since(study: Study) -> list[str]:
    """The codes of those whose signals, edits, trials or standing are not what the job read."""
    now = signal_checksums(study)
    then = dict(FeatureRows.objects.of(study).values_list("participant", "checksums"))
    codes = study.participants.values_list("pk", "code")
    return [code for pk, code in codes if now.get(pk, {}) != then.get(pk, {})]
