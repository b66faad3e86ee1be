"""Real PostgreSQL and Redis servers on loopback, started for a test and stopped after it."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.live import Lab, free_port, wait_until
from tests.requirements import program


class Server:
    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        self.stop()

    def start(self):
        self.process = self.launch()
        wait_until(self.answers, f"{type(self).__name__} answers")

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # PostgreSQL's fast shutdown
        self.process.wait()


class Redis(Server):
    def launch(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        return subprocess.Popen([program("redis-server"), *options], stdout=subprocess.DEVNULL)

    def answers(self):
        try:
            with redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class Postgres(Server):
    def __init__(self):
        super().__init__()
        debian = map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(program(*debian, "initdb")).resolve().parent
        self.url = f"postgres://valab@127.0.0.1:{self.port}/postgres"
        self.folder = tempfile.mkdtemp(prefix="valab-postgres-")
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        initdb = [self.programs / "initdb", "--auth=trust", "--username=valab", "--no-sync"]
        subprocess.run([*initdb, "--encoding=UTF8", self.folder], check=True, **self.options)

    def __exit__(self, *failure):
        self.stop()
        shutil.rmtree(self.folder)

    def launch(self):
        where = ["-D", self.folder, "-k", self.folder, "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.Popen([self.programs / "postgres", "-F", *where], **self.options)

    def answers(self):
        try:
            with psycopg.connect(self.url):
                return True
        except psycopg.OperationalError:
            return False


@pytest.fixture
def server_lab(tmp_path):
    """A lab on PostgreSQL and Redis, which it has as `postgres` and `redis`."""
    with Postgres() as postgres, Redis() as broker:
        lab = Lab(
            tmp_path / "lab",
            VALAB_DATABASE_URL=postgres.url,
            VALAB_BROKER_URL=broker.url,
            VALAB_LEASE_S="4",
        )
        lab.postgres, lab.redis = postgres, broker
        yield lab
