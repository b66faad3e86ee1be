"""Runs that spread over workers, with each member's steps taken in turn in this process."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from processing.evaluation.settings import RunSpec
from processing.methods.features.method import FeaturesMethod
from studies.catalog.models import Trial
from studies.files.folders import files_folder
from studies.jobs import lifecycle
from studies.jobs.models import Heartbeat, Job, Unit
from studies.jobs.perform import perform
from studies.jobs.sweeper import sweep
from studies.jobs.turns import claim_in_turn
from studies.runs.start_run import remove_run, start_run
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
    """The folds fitted so far. The process dies when there are `fitted.dies_at`."""

    class Names(list):
        dies_at = None

    names, fit = Names(), FeaturesMethod.fit

    def counting(self, data, fold):
        if len(names) == names.dies_at:
            names.dies_at = None
            raise Killed
        names.append(fold.name)
        return fit(self, data, fold)

    monkeypatch.setattr(FeaturesMethod, "fit", counting)
    return names


@pytest.fixture
def run(cast, settings, monkeypatch):
    """A queued run of four folds, which counts as long. No message leaves this process."""
    settings.VALAB_SPREAD_S = 0
    monkeypatch.setattr("labsite.celery.app.send_task", lambda *message, **options: None)
    return start_run(populate(cast.study), cast.owner.user, RunSpec("features", "valence"))


@pytest.fixture
def interrupted(run, fitted):
    """Its process died in the second fold, and nobody has noticed yet."""
    add_workers(2)
    fitted.dies_at = 1
    with pytest.raises(Killed):
        perform(claim_in_turn("train"))
    return run


def expire(jobs):
    jobs.update(lease_until=timezone.now() - timedelta(seconds=5))
    sweep()


def leftovers(study):
    answers = study.files.filter(name="answer").count()
    strays = len(list(files_folder(study.pk).iterdir())) - study.files.count()
    return Unit.objects.count() + Job.objects.exclude(assists=None).count() + answers + strays


def assert_equals_a_whole_run(run):
    run.refresh_from_db()
    assert run.summary == finished_run(run.study, keep_model=False).summary


def test_a_retry_gathers_what_it_and_its_assistant_had_finished(interrupted, fitted):
    perform(claim_in_turn("train"))
    assert len(fitted) == 3  # the second fold is still held
    expire(Job.objects.filter(run=interrupted))
    Heartbeat.objects.all().delete()
    work()
    assert len(fitted) == len(set(fitted)) == 4
    assert leftovers(interrupted.study) == 0
    assert_equals_a_whole_run(interrupted)


def test_the_run_takes_over_from_a_dead_assistant(interrupted, fitted):
    fitted.dies_at = 2
    with pytest.raises(Killed):
        perform(claim_in_turn("train"))
    expire(Job.objects.all())
    perform(claim_in_turn("train"))
    assert len(fitted) == len(set(fitted)) == 4
    assert_equals_a_whole_run(interrupted)


def test_nothing_is_shared_or_reused_once_the_data_has_changed(interrupted, fitted):
    Trial.objects.filter(pk=Trial.objects.filter(role="stimulus")[0].pk).update(duration_s=10)
    perform(claim_in_turn("train"))
    assert len(fitted) == 1
    expire(Job.objects.filter(run=interrupted))
    work()
    assert len(fitted) == 1 + 4
    assert_equals_a_whole_run(interrupted)


def test_an_assistant_gives_way_to_a_waiting_job(interrupted, fitted, cast):
    assistant = claim_in_turn("train")
    waiting = add_participant.enqueue(cast.study, cast.owner.user, "Other")
    Job.objects.filter(pk=waiting.pk).update(sent_at=timezone.now() - timedelta(seconds=5))
    perform(assistant)
    assert len(fitted) == 1
    assert [claim_in_turn("train"), claim_in_turn("train")] == [waiting, assistant]


def test_cancelling_stops_the_assistants_and_the_answers_go(interrupted):
    assistant = claim_in_turn("train")
    lifecycle.cancel(interrupted.job)
    assert not lifecycle.held(assistant).exists()
    assert leftovers(interrupted.study)
    sweep()
    assert leftovers(interrupted.study) == 0


def test_removing_the_run_removes_the_assistants_and_the_answers(interrupted):
    remove_run(interrupted, None)
    assert leftovers(interrupted.study) == 0


def test_assistants_are_not_listed(interrupted, cast):
    listed = cast.viewer.get(reverse("jobs:list", args=["films"])).context["page"]
    assert Job.objects.count() == 2
    assert list(listed) == [interrupted.job]


@pytest.mark.parametrize(("workers", "spread_s", "command"), [(1, 0, 0), (2, 20, 0), (2, 0, 1)])
def test_a_lone_worker_a_short_run_and_a_command_keep_the_run_whole(
    run, settings, monkeypatch, workers, spread_s, command
):
    add_workers(workers)
    settings.VALAB_SPREAD_S = spread_s
    monkeypatch.delattr("studies.runs.run_job.JobTeam")
    job = finished_run(run.study).job if command else work()[0]
    assert job.state == "done"
