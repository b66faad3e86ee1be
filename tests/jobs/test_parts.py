"""Runs in parts, with each worker's steps taken in turn in this process."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from django_celery_results.models import ChordCounter

from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.methods.features.method import FeaturesMethod
from studies.catalog.models import Trial
from studies.files.folders import files_folder
from studies.jobs import lifecycle
from studies.jobs.models import Heartbeat, Job
from studies.jobs.perform import perform
from studies.jobs.sweeper import sweep
from studies.runs.start_run import remove_run, start_run
from studies.withdrawal.withdraw import withdraw
from tests.cast import work
from tests.examples import finished_run, populate
from tests.jobs.example_tasks import add_participant

pytestmark = pytest.mark.django_db(transaction=True)


class Killed(BaseException):
    pass


def add_workers(count):
    for pid in range(count):
        soon = timezone.now() + timedelta(hours=1)
        Heartbeat.objects.create(role="worker", pid=pid, queues=["train"], slots=1, seen_at=soon)


@pytest.fixture
def fitted(monkeypatch):
    """The folds fitted so far. The next raises `fitted.faults[len(fitted)]`, once."""

    class Names(list):
        pass

    names, fit = Names(), FeaturesMethod.fit

    names.faults = {}

    def counting(self, data, fold):
        if fault := names.faults.pop(len(names), None):
            raise fault
        names.append(fold.name)
        return fit(self, data, fold)

    monkeypatch.setattr(FeaturesMethod, "fit", counting)
    return names


@pytest.fixture
def run(cast, settings):
    """A queued run of four folds, which counts as long."""
    settings.VALAB_SPREAD_S = 0
    return start_run(populate(cast.study), cast.owner.user, RunSpec("features", "valence"))


@pytest.fixture
def interrupted(run, fitted):
    """The second part's process died while fitting, and nobody has noticed yet."""
    add_workers(2)
    fitted.faults[1] = Killed
    with pytest.raises(Killed):
        work()
    run.refresh_from_db()
    return run


def notice_the_loss():
    lifecycle.at_work().update(lease_until=timezone.now() - timedelta(seconds=5))
    sweep()


def leftovers(study):
    answers = study.files.filter(name="answer").count()
    strays = len(list(files_folder(study.pk).iterdir())) - study.files.count()
    return Job.objects.exclude(whole=None).count() + answers + strays


def assert_equals_a_whole_run(run):
    run.refresh_from_db()
    assert run.summary == finished_run(run.study, keep_model=False).summary


def test_a_lost_part_alone_is_fitted_again(interrupted, fitted):
    work()
    before = len(fitted)
    assert lifecycle.claim(interrupted.job_id) is None
    notice_the_loss()
    _, whole = work()
    assert (whole.state, len(fitted)) == ("done", before + 1)
    assert leftovers(interrupted.study) == 0
    assert len(set(whole.log.values_list("text"))) == whole.log.count()
    assert_equals_a_whole_run(interrupted)


def test_a_run_that_is_lost_while_gathering_keeps_its_parts_answers(interrupted, fitted):
    notice_the_loss()
    while (job := lifecycle.claim(lifecycle.ready().earliest("pk").pk)).whole:
        perform(job)
    before = len(fitted)
    notice_the_loss()
    Heartbeat.objects.all().delete()
    assert ([job.state for job in work()], len(fitted)) == (["done"], before)


def test_no_answer_is_used_once_the_data_has_changed(interrupted):
    Trial.objects.filter(pk=Trial.objects.filter(role="stimulus")[0].pk).update(duration_s=10)
    notice_the_loss()
    work()
    assert_equals_a_whole_run(interrupted)


def test_a_parts_failure_is_its_runs_and_a_retry_starts_afresh(interrupted, fitted):
    fitted.faults[1] = InputError("Too few windows.")
    assert [(job.state, job.message) for job in work()[:2]] == [("failed", "Too few windows.")] * 2
    lifecycle.retry(interrupted.job)
    work()
    assert_equals_a_whole_run(interrupted)


def test_a_part_that_is_lost_three_times_fails_its_run(interrupted):
    part = lifecycle.at_work().get()
    for _ in range(3):
        notice_the_loss()
        lifecycle.claim(part.pk)
    assert work()[0].message == "The worker stopped answering. It was tried 3 times."


def test_cancelling_stops_the_parts_and_their_answers_go(interrupted):
    lifecycle.cancel(interrupted.job)
    assert not lifecycle.at_work()
    assert leftovers(interrupted.study)
    sweep()
    assert leftovers(interrupted.study) + ChordCounter.objects.count() == 0


@pytest.mark.parametrize("action", ["remove", "withdraw"])
def test_removing_the_run_or_a_person_erases_the_answers(interrupted, action):
    if action == "remove":
        remove_run(interrupted, None)
    else:
        withdraw(interrupted.study.participants.first(), None)
    assert leftovers(interrupted.study) == 0


def test_researchers_see_one_running_job_and_how_far_its_parts_are(interrupted, cast):
    (job,) = cast.viewer.get(reverse("jobs:list", args=["films"])).context["page"]
    assert (job, job.state) == (interrupted.job, "running")
    assert job.activity.startswith("Fitting folds: 1 of ")
    assert 0.25 < job.progress < 0.5


def test_the_sweeper_stands_in_for_a_chord_that_was_lost(interrupted):
    Job.objects.filter(whole=interrupted.job).update(state="done")
    Job.objects.update(created_at=timezone.now() - timedelta(hours=1))
    sweep()
    assert Job.objects.get(run=interrupted).sent_at


@pytest.mark.parametrize("case", ["lone worker", "short run", "rush", "command"])
def test_when_a_run_stays_whole(run, settings, case):
    add_workers(1 if case == "lone worker" else 2)
    settings.VALAB_SPREAD_S = 60 if case == "short run" else 0
    for _ in range(2 if case == "rush" else 0):
        add_participant.create(run.study, None, "Other")
    job = finished_run(run.study).job if case == "command" else perform_first()
    assert (job.state, job.attempt) == ("done", 1)


def perform_first():
    perform(job := lifecycle.claim(Job.objects.earliest("pk").pk))
    return Job.objects.get(pk=job.pk)
