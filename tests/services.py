"""Real PostgreSQL, Redis and S3 servers on loopback, started for a test and stopped after it."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3
import psycopg
import pytest
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.live import PATIENCE_S, Lab, free_port, wait_until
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


class Seaweed(Server):
    """An S3 server with one bucket. `variables` are a lab's settings for it."""

    def __init__(self, folder):
        super().__init__()
        self.other_ports = set()
        while len(self.other_ports) < 7:
            self.other_ports |= {free_port()} - {self.port}
        self.folder, host, keys = folder, f"127.0.0.1:{self.port}", ("tester", "a/test+secret")
        once = Config(
            retries={"total_max_attempts": 1},
            read_timeout=PATIENCE_S,
            proxies={},
            defaults_mode="legacy",
        )
        session = boto3.Session(*keys, region_name="us-east-1")
        self.client = session.client("s3", endpoint_url=f"http://{host}", config=once)
        self.variables = {
            "VALAB_STORAGE_URL": f"http://{host}/files/lab",
            "VALAB_STORAGE_ACCESS_KEY": keys[0],
            "VALAB_STORAGE_SECRET_KEY": keys[1],
        }
        credentials = [{"accessKey": keys[0], "secretKey": keys[1]}]
        identity = {"name": "tester", "credentials": credentials, "actions": ["Admin"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))

    def launch(self):
        parts = [f"{part}.port" for part in ("master", "volume", "filer")]
        names = [*parts, *(f"{part}.grpc" for part in (*parts, "s3.port"))]
        options = dict(zip(names, self.other_ports, strict=True)) | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 30,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "s3.config": "keys.json",
        }
        command = [program("weed"), "server", *(f"-{k}={v}" for k, v in options.items())]
        with (self.folder / "log").open("a") as log:
            # An empty environment, so that it finds nobody's keys or settings.
            return subprocess.Popen(command, cwd=self.folder, env={}, stdout=log, stderr=log)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="files")
            return self.client.put_object(Bucket="files", Key="ready", Body=b"x" * 4096)
        except (BotoCoreError, ClientError):
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def names(self, folder=""):
        found = self.client.list_objects_v2(Bucket="files", Prefix=f"lab/{folder}")
        return {each["Key"].removeprefix(f"lab/{folder}") for each in found.get("Contents", ())}


@contextmanager
def lab_on_servers(home):
    """A lab on PostgreSQL and Redis, which it has as `postgres` and `redis`."""
    with Postgres() as postgres, Redis() as broker:
        lab = Lab(
            home,
            VALAB_DATABASE_URL=postgres.url,
            VALAB_BROKER_URL=broker.url,
            VALAB_LEASE_S="4",
        )
        lab.postgres, lab.redis = postgres, broker
        yield lab


@pytest.fixture
def server_lab(tmp_path):
    with lab_on_servers(tmp_path / "lab") as lab:
        yield lab
