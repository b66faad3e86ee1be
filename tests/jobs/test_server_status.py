import socket
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from studies.files.folders import cache_folder
from studies.jobs import heartbeats
from studies.jobs.models import Heartbeat, Job
from tests.examples import stored_file
from tests.jobs.example_tasks import add_participant


def fall_silent():
    Heartbeat.objects.update(seen_at=timezone.now() - timedelta(seconds=2 * settings.VALAB_LEASE_S))


def test_an_administrator_sees_workers_queues_and_disk_but_no_contents(cast):
    cast.outsider.user.is_admin = True
    cast.outsider.user.save()
    heartbeats.beat("worker", ["train"], 3)
    add_participant.create(cast.study, cast.owner.user, "A private title")
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=10))
    stored_file(cast.study, bytes(70))
    cache_folder(cast.study.pk).mkdir()
    (cache_folder(cast.study.pk) / "a.npz").write_bytes(bytes(30))

    page = cast.outsider.get(reverse("jobs:status"))

    _, train = page.context["queues"]
    assert (train.slots, train.running, train.waiting) == (3, 0, 1)
    assert train.longest_wait_s >= 600
    assert [vars(row) for row in page.context["page"]] == [
        {"name": "Films", "files": 70, "cache": 30}
    ]
    assert "No worker serves the prepare queue" in page.text
    assert "No worker serves the train queue" not in page.text
    assert "The sweeper is not running" in page.text
    assert "private title" not in page.text


def test_a_queued_job_says_when_no_worker_serves_its_queue(cast):
    url = add_participant.create(cast.study, None, "Add").get_absolute_url()

    def warned():
        return "No worker is running" in cast.viewer.get(url).text

    heartbeats.beat("worker", ["prepare"], 1)
    assert warned()
    heartbeats.beat("worker", ["train"], 1)
    assert not warned()
    fall_silent()
    assert warned()


def test_the_web_server_is_healthy_while_its_database_answers(client, db):
    def refuse(*query):
        raise OperationalError

    assert client.get("/healthz").text == "ok\n"
    with connection.execute_wrapper(refuse):
        assert client.get("/healthz").status_code == 503


def test_health_needs_a_fresh_heartbeat_of_that_role_on_this_host(db):
    Heartbeat.objects.create(role="worker", host="elsewhere", pid=1, seen_at=timezone.now())
    heartbeats.beat("sweeper")
    assert call_command("health", "sweeper") == "ok"
    with pytest.raises(CommandError, match=socket.gethostname()):
        call_command("health", "worker")
    fall_silent()
    with pytest.raises(CommandError):
        call_command("health", "sweeper")
