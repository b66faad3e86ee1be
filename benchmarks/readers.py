"""Fifty people reading the demo's pages at once, on `valab up`, while a network trains."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks.harness import empty_lab

READERS, ROUNDS = 50, 3
PAGES = ("", "runs/", "runs/1/", "runs/2/", "participants/", "participants/trials/2/", "jobs/")
START_TRAINING = """
from processing.evaluation.settings import RunSpec
from studies.access.models import Study
from studies.runs.start_run import start_run
start_run(Study.objects.get(), None, RunSpec("deep", settings={"network": "bilstm", "groups": 0}))
"""
LAST_STATE = "from studies.jobs.models import Job; print(Job.objects.latest('pk').state)"


def read(url: str, session_key: str) -> list[tuple[int, float]]:
    answers = []
    with requests.Session() as browser:
        browser.cookies["sessionid"] = session_key
        for page in PAGES * ROUNDS:
            began = time.perf_counter()
            status = browser.get(f"{url}/s/demo/{page}", allow_redirects=False).status_code
            answers.append((status, time.perf_counter() - began))
    return answers


def main() -> None:
    with empty_lab() as client:
        from django.conf import settings

        from tests.live import Lab

        lab, session_key = Lab(settings.VALAB_HOME), client.session.session_key
        with lab.up("--demo"), ThreadPoolExecutor(READERS) as pool:
            lab.wait_for_jobs()
            lab.python(START_TRAINING)
            before = lab.python(LAST_STATE)
            readers = pool.map(lambda _: read(lab.url, session_key), range(READERS))
            answers = [answer for reader in readers for answer in reader]
            after = lab.python(LAST_STATE)
    seconds = [taken for _, taken in answers]
    errors = sum(status != 200 for status, _ in answers)
    print("| Requests | Errors | Median, s | Slowest, s | Training before | Training after |")
    print("|--:|--:|--:|--:|---|---|")
    times = f"{statistics.median(seconds):.2f} | {max(seconds):.2f}"
    print(f"| {len(answers):,} | {errors} | {times} | {before} | {after} |")


if __name__ == "__main__":
    main()
