"""Jobs on real brokers, databases and Celery workers."""

import signal
from contextlib import ExitStack, contextmanager

import psutil
import psycopg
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


START_RUN = """
from processing.evaluation.settings import RunSpec
from studies.access.models import Study
from studies.runs.start_run import start_run
spec = RunSpec("features", "valence", settings={"model": "forest"})
print(start_run(Study.objects.get(), None, spec).job_id)
"""
# An assistant, and the job that it assists, once it has stored one fold and holds another.
AT_WORK = """
SELECT holder, job_id FROM jobs_unit WHERE stage LIKE 'Fitting%' AND holder NOT IN (0, job_id)
GROUP BY holder, job_id HAVING bool_or(done) AND NOT bool_and(done)
"""
RESULTS = """
from studies.files.models import StoredFile
from studies.jobs.models import Job, Unit
from studies.runs.models import Run
runs = Run.objects.order_by("number")
print(*(run.job.attempt for run in runs))
print(len({(repr(run.summary), run.loaded.predictions.model.tobytes()) for run in runs}))
print(Job.objects.count(), Unit.objects.count(), StoredFile.objects.filter(name="answer").count())
"""


def worker_of(job_id, workers):
    return next(
        worker
        for worker in workers
        if worker.poll() is None
        for child in psutil.Process(worker.pid).children()
        if child.cmdline()[-2:-1] == [str(job_id)]
    )


def test_a_spread_run_survives_the_loss_of_either_worker_with_the_same_numbers(server_lab):
    lab = server_lab
    lab.environment |= {"VALAB_SPREAD_S": "0", "VALAB_JOB_THREADS": "1", "VALAB_LEASE_S": "8"}
    lab.python(
        "from studies.access.studies import create_study\n"
        "from tests.examples import populate\n"
        "populate(create_study(None, 'S', 's'), participants=24, clip_s=60)"
    )
    with ExitStack() as running, psycopg.connect(lab.postgres.url, autocommit=True) as database:

        def start_worker():
            worker = running.enter_context(process(lab, "worker", "--jobs", 1))
            beating = "SELECT 1 FROM jobs_heartbeat WHERE pid = %s"
            wait_until(lambda: database.execute(beating, [worker.pid]).fetchone(), "it beats")
            return worker

        def nothing_is_left():
            left = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') OR assists_id > 0"
            return not database.execute(left).fetchone()

        running.enter_context(process(lab, "sweep"))
        workers = [start_worker()]
        for victim in (0, 1):  # the assistant's worker, then the run's own
            workers.append(start_worker())
            lab.python(START_RUN)
            jobs = wait_until(lambda: database.execute(AT_WORK).fetchone(), "both fit folds")
            worker_of(jobs[victim], workers).kill()
            wait_until(nothing_is_left, "the run ends")
        assert lab.valab("health", "worker") == "ok\n"

    lab.valab("run", "s", "--method=features", "--target=valence", "--set=model=forest")
    attempts, different_results, rows = lab.python(RESULTS).splitlines()
    assert (attempts, different_results, rows) == ("1 2 1", "1", "3 0 0")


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
