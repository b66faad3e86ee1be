"""The compose file's own commands, run natively on PostgreSQL and Redis, and faults among them."""

import json
import os
import resource
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import psycopg
import pytest
import redis

from tests.faults.driving import NEW_OWNER, Researcher, answers, at_gate, study_zip
from tests.live import CHECKOUT, wait_until
from tests.requirements import program
from tests.services import lab_on_servers

STORED = """
SELECT s.id, count(f.id) FROM access_study s LEFT JOIN files_storedfile f ON f.study_id = s.id
WHERE s.slug = %s GROUP BY s.id
"""


def compose_config(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    result = compose_config(POSTGRES_PASSWORD="from the administrator")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def department(services, tmp_path_factory):
    ours = {name: service for name, service in services.items() if "build" in service}
    with lab_on_servers(tmp_path_factory.mktemp("department")) as lab:
        lab.environment["VALAB_LEASE_S"] = "5"
        processes = {}

        def native(words):
            return [w.replace("0.0.0.0", "127.0.0.1").replace("8000", str(lab.port)) for w in words]

        def start(name):
            processes[name] = lab.start(*native(ours[name]["command"]))

        def healthy(name):
            _, command, *arguments = native(ours[name]["healthcheck"]["test"])
            if command == "valab":
                return lab.attempt(*arguments).returncode == 0
            return subprocess.run([sys.executable, *arguments], capture_output=True).returncode == 0

        try:
            for name in ours:  # together, on an empty database, as Compose starts them
                start(name)
            wait_until(lambda: answers(lab), "the web server answers")
            lab.token = lab.python(NEW_OWNER)
            yield SimpleNamespace(lab=lab, processes=processes, start=start, healthy=healthy)
        finally:
            for process in processes.values():
                process.kill()
                process.wait()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return study_zip(tmp_path_factory.mktemp("study"))


@pytest.fixture
def researcher(department, request):
    return Researcher(department.lab, request.node.name[5:40])


def files_of(researcher):
    """How many rows there are, and how many files."""
    with psycopg.connect(researcher.lab.postgres.url) as database:
        study_id, rows = database.execute(STORED, [researcher.slug]).fetchone()
    return rows, len(list(researcher.lab.home.glob(f"studies/{study_id}/files/*")))


def test_the_compose_file_has_no_secret_and_publishes_only_the_web_server(services):
    assert "Set POSTGRES_PASSWORD" in compose_config().stderr
    for name, service in services.items():
        assert service["healthcheck"]["test"]
        assert "container_name" not in service  # or it could not be scaled
        assert [port["host_ip"] for port in service.get("ports", ())] == (
            ["127.0.0.1"] if name == "web" else []
        )
        for variable, value in service.get("environment", {}).items():
            if variable.endswith(("PASSWORD", "KEY")):
                assert value in (None, "from the administrator")


def test_each_process_passes_its_health_check(department):
    for name in department.processes:
        wait_until(lambda name=name: department.healthy(name), f"{name} is healthy")


def test_an_upload_outlives_its_web_server_and_is_imported_once(department, researcher, study):
    _, file, _ = researcher.announce(study)
    half, lab = len(study) // 2, department.lab
    assert researcher.ask("PUT", file, data=study[:half]).json() == {"received": half}
    with socket.create_connection(("127.0.0.1", lab.port)) as sender:
        sender.sendall(
            f"PUT {researcher.url.removeprefix(lab.url)}{file}?offset={half} HTTP/1.1\r\n"
            f"Host: localhost\r\nAuthorization: Bearer {lab.token}\r\n"
            f"Content-Length: {len(study) - half}\r\n\r\n".encode()
            + study[half:-100]
        )
        department.processes["web"].kill()
        department.processes["web"].wait()
    assert not department.healthy("web")
    department.start("web")
    wait_until(lambda: answers(lab), "the web server is back")

    batch, _, received = researcher.announce(study)
    assert received == half
    assert "has not fully arrived" in researcher.ask("POST", f"{batch}/import").text
    researcher.upload(study)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: researcher.ask("POST", f"{batch}/import"), range(4)))
        (accepted,) = (reply for reply in replies if reply.ok)
        assert max(reply.status_code for reply in replies) < 500
        researcher.done(accepted.json())
        assert (researcher.count("participants"), researcher.count("uploads")) == (4, 0)

        runs = list(pool.map(lambda _: researcher.post("/runs", target="arousal"), range(4)))
    researcher.settled()
    assert [run["number"] for run in runs] == [1] * 4


def test_jobs_outlive_redis_restarting_empty(department, researcher, tmp_path):
    broker = department.lab.redis
    jobs = researcher.enqueue(tmp_path, count=3)  # one more than the worker takes
    at_gate(tmp_path)
    with redis.from_url(broker.url) as client:
        assert client.llen("train")
    broker.stop()
    try:
        jobs += researcher.enqueue(tmp_path)
    finally:
        broker.start()
    (tmp_path / "open").touch()
    for job in jobs:
        researcher.done(job)
    assert researcher.count("participants") == 4


@pytest.mark.parametrize("place", ["work", "transaction"])
def test_a_job_outlives_postgres_restarting(department, tmp_path, place):
    researcher = Researcher(department.lab, f"Restart in {place}")
    (job,) = researcher.enqueue(tmp_path, wait_in=place)
    at_gate(tmp_path)
    department.lab.postgres.stop()
    try:
        assert not answers(department.lab)
    finally:
        department.lab.postgres.start()
    (tmp_path / "open").touch()
    log = researcher.done(job)["log"]
    assert "memory" not in str(log)
    assert log or place == "work"  # a transaction that was cut must start again
    assert researcher.count("participants") == 1
    wait_until(lambda: files_of(researcher) == (1, 1), "only the committed file is left")
    assert all(process.poll() is None for process in department.processes.values())


def test_a_job_that_runs_out_of_memory_says_so_and_the_worker_carries_on(researcher, tmp_path):
    (job,) = researcher.enqueue(tmp_path, megabytes=2000)
    process = psutil.Process(at_gate(tmp_path))
    limit = process.memory_info().vms + 200 * 2**20
    process.rlimit(resource.RLIMIT_AS, (limit, limit))
    (tmp_path / "open").touch()
    ended = researcher.ended(job)
    assert (ended["state"], "ran out of memory" in ended["message"]) == ("failed", True)
    researcher.done(*researcher.enqueue(tmp_path))
    assert files_of(researcher) == (1, 1)
