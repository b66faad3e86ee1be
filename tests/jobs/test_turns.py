"""Whose job a worker takes, with a list in place of the broker's queue."""

import pytest

from studies.jobs import lifecycle
from studies.jobs.models import Job
from studies.jobs.tasks import claim_in_turn
from tests.jobs.example_tasks import add_participant


@pytest.fixture
def queue(monkeypatch):
    waiting = []
    monkeypatch.setattr("studies.jobs.messages.send", lambda job, **kw: waiting.append((job, kw)))
    return waiting


def take(queue):
    while queue:
        job, keywords = queue.pop(0)
        if claimed := claim_in_turn(job.pk, **keywords):
            return claimed
    return None


def one_by_one(queue):
    while job := take(queue):
        lifecycle.end(job, "done")
        yield job


def add(cast, member, count=1):
    return [add_participant.enqueue(cast.study, member.user, "Add") for _ in range(count)]


def test_people_take_turns_and_each_keeps_their_own_order(cast, queue):
    sweep, others = add(cast, cast.owner, 4), add(cast, cast.editor, 2)
    assert list(one_by_one(queue)) == [sweep[0], others[0], sweep[1], others[1], *sweep[2:]]


def test_a_lost_message_holds_nobody_else_up(cast, queue):
    add(cast, cast.editor)
    queue.clear()
    sweep = add(cast, cast.owner, 3)
    assert set(one_by_one(queue)) == set(sweep)


def test_a_run_in_parts_keeps_one_worker_and_leaves_the_next_to_its_owners_other_job(cast, queue):
    whole = lifecycle.claim(add(cast, cast.owner)[0].pk)
    lifecycle.held(whole).update(lease_until=None)
    parts = add(cast, cast.owner, 3)
    Job.objects.exclude(pk=whole.pk).update(whole=whole)
    other = add(cast, cast.owner)
    assert [take(queue), take(queue), take(queue)] == [parts[0], *other, parts[1]]
