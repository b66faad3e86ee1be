import os
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from studies.files.folders import cache_folder
from studies.jobs import lifecycle
from studies.jobs.attempt import attempt_folder
from studies.jobs.models import Job
from studies.jobs.perform import perform
from studies.jobs.sweeper import sweep, trim_caches
from tests.cast import work
from tests.jobs.example_tasks import add_participant, fail_while_publishing


def codes(study):
    return list(study.participants.values_list("code", flat=True))


def lose_worker(job):
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=5))
    sweep()


def test_a_job_is_claimed_once(cast):
    job = add_participant.enqueue(cast.study, None, "Add")
    assert lifecycle.claim(job.pk).attempt == 1
    assert lifecycle.claim(job.pk) is None


def test_a_replaced_attempt_cannot_publish(cast):
    job = add_participant.enqueue(cast.study, None, "Add")
    first = lifecycle.claim(job.pk)
    lose_worker(job)
    second = lifecycle.claim(job.pk)
    perform(first)
    perform(second)
    assert codes(cast.study) == ["from attempt 2"]


def test_a_live_job_is_left_alone_and_a_dead_ones_scratch_goes(cast):
    job = lifecycle.claim(add_participant.enqueue(cast.study, None, "Add").pk)
    attempt_folder(job).mkdir(parents=True)
    sweep()
    assert lifecycle.held(job).exists()
    assert attempt_folder(job).exists()
    lose_worker(job)
    assert not attempt_folder(job).exists()


def test_three_lost_attempts_fail_the_job(cast):
    job = add_participant.enqueue(cast.study, None, "Add")
    for _ in range(3):
        assert lifecycle.claim(job.pk)
        lose_worker(job)
    job.refresh_from_db()
    assert (job.state, job.message) == (
        "failed",
        "The worker stopped answering. It was tried 3 times.",
    )


def test_bad_input_fails_with_its_message_and_saves_nothing(cast):
    fail_while_publishing.enqueue(cast.study, None, "Fail", bug=False)
    [job] = work()
    assert (job.state, job.message) == ("failed", "a.csv, line 3: not a number.")
    assert codes(cast.study) == []


def test_a_bug_is_logged_and_not_shown(cast, caplog):
    fail_while_publishing.enqueue(cast.study, None, "Fail", bug=True)
    [job] = work()
    assert job.state == "errored"
    assert "secret detail" in caplog.text
    assert "secret detail" not in job.message


def test_cancel_then_retry_from_the_page(cast):
    job = add_participant.enqueue(cast.study, None, "Add")
    running = lifecycle.claim(job.pk)
    cast.editor.post(reverse("jobs:cancel", args=["films", job.pk]))
    perform(running)
    assert codes(cast.study) == []
    assert "Try again" in cast.editor.get(job.get_absolute_url()).text

    for _ in range(2):
        cast.editor.post(reverse("jobs:retry", args=["films", job.pk]))
        work()
    assert codes(cast.study) == ["from attempt 2"]


def test_the_cache_keeps_the_most_recently_used_entries(cast, settings):
    settings.VALAB_CACHE_GB = 250e-9
    (folder := cache_folder(cast.study.pk)).mkdir(parents=True)
    for age, name in enumerate("abc"):
        (folder / f"{name}.npz").write_bytes(bytes(100))
        os.utime(folder / f"{name}.npz", (1000 - age,) * 2)
    trim_caches()
    assert sorted(path.stem for path in folder.iterdir()) == ["a", "b"]
