"""Jobs on real brokers, databases and Celery workers."""

import signal
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.live import wait_until

JOB = "from studies.jobs.models import Job; job = Job.objects.get()\n"


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


def enqueue(lab, gate, messages=1):
    lab.python(
        "from studies.access.studies import create_study\n"
        "from studies.jobs.lifecycle import send\n"
        "from tests.jobs.example_tasks import add_participant\n"
        f"job = add_participant.create(create_study(None, 'S'), None, 'Add', gate={str(gate)!r})\n"
        f"for _ in range({messages}): send(job)"
    )


def attempt_process(gate, number):
    mark = wait_until(lambda: next(gate.glob(f"attempt-{number}-*"), None), f"attempt {number}")
    return psutil.Process(int(mark.name.rpartition("-")[2]))


def wait_for_exit(*processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, processes)), "the processes end")


def outcome(lab, gate):
    (gate / "open").touch()
    lab.wait_for_jobs()
    return lab.python(JOB + "print(*job.study.participants.all(), sep=';')")


@contextmanager
def process(lab, *command):
    with lab.start(*command) as started:
        try:
            yield started
        finally:
            started.kill()


def test_killed_workers_and_jobs_on_postgres_and_redis_give_one_result(server_lab, gate):
    enqueue(server_lab, gate, messages=5)
    with ExitStack() as running:
        running.enter_context(process(server_lab, "sweep"))
        worker = running.enter_context(process(server_lab, "worker"))
        first = attempt_process(gate, 1)
        worker.kill()
        wait_for_exit(first)

        running.enter_context(process(server_lab, "worker"))
        attempt_process(gate, 2).kill()
        attempt_process(gate, 3)
        assert outcome(server_lab, gate) == "from attempt 3"


def test_cancelling_ends_the_jobs_process(lab, gate):
    with lab.up():
        enqueue(lab, gate)
        running = attempt_process(gate, 1)
        lab.python(JOB + "from studies.jobs.lifecycle import cancel; cancel(job)")
        wait_for_exit(running)
        assert lab.python(JOB + "print(job.state, job.attempt)") == "cancelled 1"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_lab_stops_everything_and_loses_no_job(lab, gate, stop):
    lab.environment["VALAB_LEASE_S"] = "4"
    with lab.up() as launcher:
        enqueue(lab, gate, messages=3)
        attempt_process(gate, 1)
        family = psutil.Process(launcher.pid).children(recursive=True)
        launcher.send_signal(stop)
        assert launcher.wait() == (-stop if stop == signal.SIGKILL else 0)
        wait_for_exit(*family)
    with lab.up():
        assert outcome(lab, gate) == "from attempt 2"
