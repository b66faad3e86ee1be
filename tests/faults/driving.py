"""Using a running lab from outside, through its API, and the jobs that faults are aimed at."""

import os
import shutil
import time
from pathlib import Path

import requests

from studies.files.store import keep, stage
from studies.jobs.declare import task
from studies.jobs.models import Queue
from tests.live import PATIENCE_S, wait_until

NEW_OWNER = (
    "from studies.api.tokens import issue; from tests.cast import make_user\n"
    "print(issue(make_user('owner'), 'tests'))"
)


def answers(lab):
    try:
        return requests.get(f"{lab.url}/healthz", timeout=PATIENCE_S).ok
    except requests.ConnectionError:
        return False


def study_zip(folder):
    """Four simulated people and three videos."""
    from processing.simulation.demo import write_demo

    write_demo(folder / "study", participants=4, clips=3, clip_s=12)
    for path in (folder / "study" / "recordings").glob("*/*"):
        if "eda" not in path.read_text().partition("\n")[0].lower():
            path.unlink()
    return Path(shutil.make_archive(folder / "study", "zip", folder / "study")).read_bytes()


class Researcher:
    """The owner of one new study."""

    def __init__(self, lab, name):
        self.lab, self.url = lab, f"{lab.url}/api/v1/studies"
        self.slug = self.post("", name=name)["slug"]
        self.url += f"/{self.slug}"

    def ask(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.lab.token}"}
        return requests.request(
            method, self.url + path, headers=headers, timeout=PATIENCE_S, **options
        )

    def get(self, path):
        return self._json(self.ask("GET", path))

    def post(self, path, **body):
        return self._json(self.ask("POST", path, json=body))

    def count(self, things):
        return self.get(f"/{things}")["count"]

    def announce(self, content, name="study.zip"):
        """The batch's address, the file's, and how much of it has arrived."""
        reply = self._json(
            self.ask("POST", "/uploads", json=[{"name": name, "size": len(content)}])
        )
        (file,) = reply["files"]
        return f"/uploads/{reply['batch_id']}", f"/uploads/files/{file['id']}", file["received"]

    def upload(self, content, name="study.zip"):
        """Sends what is missing, in overlapping pieces. Returns the batch's address."""
        batch, file, received = self.announce(content, name)
        while received < len(content):
            offset = max(received - 10, 0)
            piece = content[offset : received + len(content) // 3 + 1]
            received = self._json(self.ask("PUT", f"{file}?offset={offset}", data=piece))[
                "received"
            ]
        return batch

    def ended(self, job):
        def finished():
            reply = self.ask("GET", f"/jobs/{job['id']}")
            return reply.ok and not reply.json()["is_active"] and reply.json()

        return wait_until(finished, "the job ends")

    def done(self, job):
        job = self.ended(job)
        assert job["state"] == "done", job
        return job

    def settled(self):
        return [self.done(job) for job in self.get("/jobs")["items"]]

    def python(self, code):
        found = f"study = Study.objects.get(slug={self.slug!r})"
        return self.lab.python(f"from studies.access.models import Study\n{found}\n{code}")

    def enqueue(self, gate, count=1, **arguments):
        ids = self.python(
            "from tests.faults.driving import save_file\n"
            f"for _ in range({count}):\n"
            f"  print(save_file.enqueue(study, None, 'Save', gate={str(gate)!r}, **{arguments}).pk)"
        )
        return [{"id": pk} for pk in ids.split()]

    @staticmethod
    def _json(response):
        assert response.ok, response.text
        return response.json()


def at_gate(gate, attempt=1):
    """The process id of a job that waits there."""
    mark = wait_until(lambda: next(gate.glob(f"{attempt}-*"), None), f"attempt {attempt} waits")
    return int(mark.name.partition("-")[2])


@task(Queue.TRAIN)
def save_file(attempt, gate, wait_in="work", megabytes=0):
    """Saves a participant and a file. It waits at the gate, in its work or in its transaction."""

    def wait(place):
        if place == wait_in:
            Path(gate, f"{attempt.job.attempt}-{os.getpid()}").touch()
            while not Path(gate, "open").exists():
                time.sleep(0.05)

    wait("work")
    attempt.advance(0.5, "Saving")
    (path := attempt.scratch / "file").write_bytes(b"x" * (1 + megabytes * 2**20))
    staged = stage(path)
    with attempt.publishing():
        keep(attempt.study, staged)
        wait("transaction")
        attempt.study.participants.create(code=f"job {attempt.job.pk}")
