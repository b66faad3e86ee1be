import os
import time
from pathlib import Path

from processing.errors import InputError
from studies.jobs.declare import task
from studies.jobs.models import Queue


@task(Queue.TRAIN)
def add_participant(attempt, gate=None):
    """Publishes one row. Given a gate, it leaves its process id there and waits to be let on."""
    if gate:
        Path(gate, f"attempt-{attempt.job.attempt}-{os.getpid()}").touch()
        while not Path(gate, "open").exists():
            time.sleep(0.05)
    attempt.log("Adding")
    with attempt.publishing("Added"):
        attempt.study.participants.create(code=f"from attempt {attempt.job.attempt}")


@task(Queue.PREPARE)
def fail_while_publishing(attempt, bug):
    with attempt.publishing():
        attempt.study.participants.create(code="half done")
        raise KeyError("secret detail") if bug else InputError("a.csv, line 3: not a number.")
