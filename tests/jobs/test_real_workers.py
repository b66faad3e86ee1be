"""Jobs on real brokers, databases and Celery workers."""

import signal
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager

import psutil
import psycopg
import pytest

from tests.live import PATIENCE_S, Lab, wait_until
from tests.services import Redis

JOB = "from studies.jobs.models import Job; job = Job.objects.get()\n"
SEND_MANY = """
from studies.access.studies import create_study
from studies.jobs import messages
from tests.jobs.example_tasks import add_participant
messages._LEAVE_SILENT_BROKER_S = 3600  # however slow this machine is
study = create_study(None, "S")
for _ in range(20):
    add_participant.enqueue(study, None, "Add")
print(study.jobs.filter(sent_at=None).count())
"""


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
BOTH_FIT = """
SELECT 1 FROM jobs_job WHERE task = 'fit_folds'
HAVING bool_or(state = 'done') AND count(*) FILTER (WHERE state = 'running') = 2
"""
SENT_AGAIN = "SELECT 1 FROM jobs_job WHERE losses > 0 AND sent_at IS NOT NULL"
RESULTS = """
from studies.runs.models import Run
runs = Run.objects.order_by("number")
print(len({(repr(run.summary), run.loaded.predictions.model.tobytes()) for run in runs}))
print(*runs[0].job.log.filter(text__contains="again"), sep=";")
"""
POPULATE = """
from studies.access.studies import create_study
from tests.examples import populate
populate(create_study(None, 'S', 's'), participants=8, clip_s=60)
"""
SPREADING = {"VALAB_SPREAD_S": "0", "VALAB_JOB_THREADS": "1"}


def start_workers(lab, running):
    workers = [running.enter_context(process(lab, "worker", "--jobs", 1)) for _ in range(2)]
    lab.python(
        "import time\nfrom studies.jobs.heartbeats import places\n"
        "while places('train') < 2: time.sleep(0.1)"
    )
    return workers


def test_a_lost_worker_costs_only_its_own_part_and_changes_no_number(server_lab):
    lab = server_lab
    lab.environment |= SPREADING | {"VALAB_LEASE_S": "5"}
    lab.python(POPULATE)
    with ExitStack() as running, psycopg.connect(lab.postgres.url, autocommit=True) as database:

        def ask(query):
            return database.execute(query).fetchall()

        def both_are_held_mid_part():
            with database.transaction():
                # So that neither can finish. One that is finishing needs its whole's key.
                ask("SELECT 1 FROM jobs_job ORDER BY id FOR NO KEY UPDATE")
                if ask(BOTH_FIT):
                    workers[0].kill()
                    wait_for_exit(*children)
                    return True
            return False

        database.execute(f"SET statement_timeout = '{PATIENCE_S}s'")
        workers = start_workers(lab, running)
        lab.python(START_RUN)
        children = wait_until(psutil.Process(workers[0].pid).children, "it has a child")
        wait_until(both_are_held_mid_part, "both fit folds")
        with process(lab, "sweep"):
            wait_until(lambda: ask(SENT_AGAIN), "the lost part is sent again")
        # From here, only Celery's chord can tell the run that its parts are done.
        lab.wait_for_jobs()
        wait_until(lambda: not ask("SELECT 1 FROM files_storedfile WHERE name = 'answer'"), "tidy")

    lab.valab("run", "s", "--method=features", "--target=valence", "--set=model=forest")
    assert lab.python(RESULTS).splitlines() == [
        "1",
        "The worker stopped answering. Starting that part again.",
    ]


def test_a_chord_joins_a_runs_parts_on_the_embedded_broker_with_no_sweeper(lab):
    lab.environment |= SPREADING
    lab.python(POPULATE)
    with ExitStack() as running:
        workers = [psutil.Process(each.pid) for each in start_workers(lab, running)]
        database = running.enter_context(closing(sqlite3.connect(lab.home / "lab.sqlite3")))
        children = set()

        def attempts_when_done():
            children.update(child for worker in workers for child in worker.children())
            ended = "SELECT state, attempt FROM jobs_job WHERE id = 1 AND ended_at IS NOT NULL"
            return database.execute(ended).fetchone()

        lab.python(START_RUN.replace("forest", "linear"))
        assert wait_until(attempts_when_done, "the run ends") == ("done", 3)  # after each chord
    assert len(children) <= 4  # each worker's one for all its parts, and one for its next job


def test_a_silent_redis_holds_up_only_the_first_of_many_sends(lab):
    with Redis() as broker:
        lab.environment["VALAB_BROKER_URL"] = broker.url
        broker.process.send_signal(signal.SIGSTOP)
        try:
            result = lab.attempt("shell", "--no-imports", "--command", SEND_MANY)
        finally:
            broker.process.send_signal(signal.SIGCONT)
    assert result.stdout.split() == ["20"]
    assert result.stderr.count("could not be sent") == 1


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
        assert launcher.wait(PATIENCE_S) == (-stop if stop == signal.SIGKILL else 0)
        wait_for_exit(*family)
    with lab.up():
        assert outcome(lab, gate) == "from attempt 2"


def test_the_lab_starts_a_killed_worker_again_and_its_job_with_it(lab, gate):
    lab.environment["VALAB_LEASE_S"] = "4"
    with lab.up() as launcher:
        enqueue(lab, gate)
        attempt_process(gate, 1).parent().kill()
        attempt_process(gate, 2)
        assert outcome(lab, gate) == "from attempt 2"
        assert launcher.poll() is None


@pytest.mark.parametrize(("shared", "refusal"), [("port", "is in use"), ("home", "already")])
def test_of_two_labs_started_together_only_one_runs(lab, tmp_path, shared, refusal):
    other = Lab(lab.home if shared == "home" else tmp_path / "other")
    other.port = lab.port if shared == "port" else other.port
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with ExitStack() as running:
        both = [
            running.enter_context(x.start("up", "--port", x.port, **pipes)) for x in (lab, other)
        ]
        for launcher in both:
            running.callback(launcher.terminate)
        refused, winner = sorted(both, key=lambda each: "is running" in each.stdout.readline())
        assert (refused.wait(PATIENCE_S), winner.poll()) == (1, None)
        complaint = refused.stderr.read()
        assert refusal in complaint
        assert "Traceback" not in complaint
