"""Each API call that writes, in the order in which a script takes one person from upload to run.

The studies are simulated, and named as for `pages`. Calls go through Django's whole stack. Jobs
run in this process, so their times leave out the wait for a worker and its start.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from benchmarks.harness import empty_lab
from benchmarks.pages import build

ROUNDS = 5
RUN = {"target": "valence", "settings": {"channels": ["eda"], "keep_model": True}}
ANALYSES = {
    "differences": {"measure": "eda.phasic_mean"},
    "relation": {"measure": "eda.phasic_mean", "against": "arousal"},
    "synchrony": {},
    "table": {},
}


class Stopwatch:
    def __init__(self, script: Any) -> None:
        self.script = script
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[step].append(time.perf_counter() - began)

    def call(self, method: str, path: str, body: Any = None, **ids: int) -> Any:
        with self.timing(f"`{method.upper()} {path}`"):
            response = self.script.send(method, path.format(**ids), body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def work(self, name: str) -> None:
        from tests.cast import work

        with self.timing(f"Job: {name}"):
            ended = work()
        assert {job.state for job in ended} == {"done"}, [job.message for job in ended]

    def upload(self, name: str, content: bytes) -> int:
        batch = self.call("post", "/uploads", [{"name": name, "size": len(content)}])
        self.call("put", "/uploads/files/{file}", content, file=batch["files"][0]["id"])
        return batch["batch_id"]


def skin_file(seed: int, timed: bool = False) -> bytes:
    skin = 5 + np.random.default_rng(seed).normal(0, 0.01, 2400).cumsum()
    times = {"time_s": np.arange(len(skin)) / 8} if timed else {}
    return pl.DataFrame(times | {"eda": skin}).write_csv().encode()


def add_person(watch: Stopwatch, number: int) -> None:
    code, stimulus = f"new{number}", f"extra{number}"
    watch.call("post", "/participants", {"code": code})
    watch.call("post", "/stimuli", {"code": stimulus})
    trial = {"participant": code, "visit": "1", "stimulus": stimulus}
    watch.call("post", "/trials", trial | {"onset_s": 5, "duration_s": 30})
    batch = watch.upload("skin.csv", skin_file(number))
    watch.call("post", "/uploads/{batch}/survey", batch=batch)
    watch.work("survey one file")
    (files,) = watch.script("get", f"/uploads/{batch}")["file_sets"]
    item = files["items"][0]["id"]
    watch.call("patch", "/uploads/items/{item}", {"participant": code}, item=item)
    watch.call("patch", "/uploads/sets/{set}", {"answers": {"rate_hz": 8}}, set=files["id"])
    watch.work("read it again")
    watch.call("post", "/uploads/{batch}/add", batch=batch)
    watch.work("add it")


def queue_and_cancel(watch: Stopwatch, run: int, slug: str) -> None:
    from tests.api.plain_study import zipped_study

    batch = watch.upload(f"{slug}.zip", zipped_study())
    jobs = [
        watch.call("post", "/uploads/{batch}/import", batch=batch),
        watch.call("post", "/runs", RUN)["job"],
        watch.call("post", "/runs/{run}/apply", {"everyone": True}, run=run)["job"],
        watch.call("post", "/preprocess"),
        watch.call("post", "/bids"),
    ]
    for job in jobs:
        watch.call("post", "/jobs/{job}/cancel", job=job["id"])
    watch.call("delete", "/uploads/{batch}", batch=batch)
    watch.call("post", "/api/v1/studies", {"name": slug})


def measure(size: str, browser: Any) -> dict[str, list[float]]:
    from studies.access.models import User
    from tests.api.clients import Script

    study = build(size)
    watch = Stopwatch(script := Script(User.objects.get(), study.slug))
    script.client.defaults["HTTP_HOST"] = "localhost"
    for number in range(ROUNDS):
        add_person(watch, number)
    run = watch.call("post", "/runs", RUN)["id"]
    watch.work("the default method on skin conductance, once")
    for question, settings in ANALYSES.items():
        watch.call("post", "/analyses", {"question": question, "settings": settings})
        watch.work(f"an analysis, `{question}`, once")
    for number in range(ROUNDS):
        watch.call("get", "/runs/{run}/result", run=run)
        queue_and_cancel(watch, run, f"{study.slug}-{number}")
    return watch.seconds


def report(measure: Callable[[str, Any], dict[str, list[float]]], about: str | None) -> None:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("studies", nargs="*", default=["demo", "30", "300"])
    sizes = parser.parse_args().studies
    with empty_lab() as browser:
        found = [measure(size, browser) for size in sizes]
    print(f"| Step | {' | '.join(f'{size} (ms)' for size in sizes)} |")
    print("|---|" + "--:|" * len(sizes))
    for step in found[0]:
        cells = (f"{1000 * statistics.median(seconds[step]):,.1f}" for seconds in found)
        print(f"| {step} | {' | '.join(cells)} |")


if __name__ == "__main__":
    report(measure, __doc__)
