"""One run on one one-core worker, then on two, from being queued to being done.

The study is simulated, and the run is a forest on standard features, leaving one person out, with
nothing cached. The lab is a throwaway one on SQLite and the embedded broker. It needs Linux.
"""

import argparse
import os
import shutil
import time
from contextlib import ExitStack
from typing import Any

from benchmarks.harness import empty_lab
from processing.evaluation.settings import RunSpec

TARGET = 1.85
SPEC = RunSpec("features", "arousal", settings={"model": "forest", "features": ["standard"]})


def timed_run(study: Any, cores: list[int]) -> tuple[float, Any]:
    from labsite.launcher import LabProcess
    from studies.files.folders import cache_folder
    from studies.jobs import heartbeats
    from studies.runs.start_run import start_run

    shutil.rmtree(cache_folder(study.pk), ignore_errors=True)
    everywhere = os.sched_getaffinity(0)
    with ExitStack() as workers:
        for core in cores:
            os.sched_setaffinity(0, {core})  # the worker and its jobs inherit it
            workers.enter_context(LabProcess("worker", "--queue=train", "--jobs=1"))
        os.sched_setaffinity(0, everywhere)
        while len(heartbeats.serving("train")) < len(cores):
            time.sleep(0.1)
        time.sleep(4)  # until they have started up, as a lab's have
        run = start_run(study, None, SPEC)
        while run.job.is_active:
            time.sleep(0.5)
            run.refresh_from_db()
    job = run.job
    if job.state != "done" or job.ended_at is None:
        raise SystemExit(job.message)
    return (job.ended_at - job.created_at).total_seconds(), run.summary


def measure(people: int) -> None:
    from studies.access.studies import create_study
    from tests.examples import populate

    size = {"participants": people, "clips": 8, "clip_s": 120, "channels": ("ecg", "eda")}
    study = populate(create_study(None, "Simulated"), **size)
    cores = sorted(os.sched_getaffinity(0))
    one_s, alone = timed_run(study, cores[:1])
    two_s, spread = timed_run(study, cores[:2])
    print("| Run | One worker | Two workers | Speed-up | Target | Same scores |")
    print("|---|--:|--:|--:|--:|---|")
    print(
        f"| {people} simulated people, {alone.windows:,} windows | {one_s:.1f} s | {two_s:.1f} s "
        f"| {one_s / two_s:.2f}× | {TARGET}× | {'yes' if alone == spread else 'NO'} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=30)
    people = parser.parse_args().people
    os.environ.pop("VALAB_BROKER_URL", None)
    with empty_lab():
        measure(people)


if __name__ == "__main__":
    main()
