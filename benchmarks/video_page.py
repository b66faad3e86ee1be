"""What a video's page costs with 30 participants and with 300.

The study is simulated: 30 people rate a three-minute video while their pulse and skin conductance
are recorded, and the larger study holds each of them ten times. Both are preprocessed. Requests go
through Django's whole stack; "in a browser" is from navigation until the player is drawn.
"""

import io
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import django

from processing.simulation import simulate_study
from processing.study import Study
from tests.live import Lab

SIZES = (30, 300)
VIDEO_S = 180
QUERIES = {"": "Default view", "?split=sex&traces=on": "Split, with single traces"}
READY = """() => document.querySelector(".player[data-ready]") && performance.now()"""


def prepare() -> dict[int, Any]:
    """The stimulus of each study."""
    from django.core.management import call_command

    from studies.access.studies import create_study
    from tests.cast import make_user
    from tests.examples import populate

    call_command("migrate", verbosity=0)
    user, stimuli = make_user("owner"), {}
    channels = ("heart_rate", "eda")
    visits = simulate_study(SIZES[0], 1, VIDEO_S, channels, baseline_s=10, filler_s=0).visits
    for size in SIZES:
        people = (replace(visits[n % len(visits)], participant=f"P{n}") for n in range(size))
        study = create_study(user, str(size), f"n{size}", simulated=True)
        populate(study, Study(tuple(people)))
        for number, person in enumerate(study.participants.all()):
            person.attributes = {"sex": "FM"[number % 2], "age": str(20 + number % 23)}
            person.save()
        call_command("preprocess", study.slug, stdout=io.StringIO(), stderr=io.StringIO())
        stimuli[size] = study.stimuli.get(code="amusing-1")
    return stimuli


def row(name: str, repeats: int, cost: Callable[[int], float], unit: str = "ms") -> None:
    costs = [[cost(size) for size in SIZES] for _ in range(repeats)]  # in turn, to share the load
    small, large = map(statistics.median, zip(*costs, strict=True))
    print(f"| {name} | {small:.0f} {unit} | {large:.0f} {unit} | {large / small:.2f} |", flush=True)


def report(lab: Lab, stimuli: dict[int, Any]) -> None:
    from django.test import Client
    from playwright.sync_api import sync_playwright

    from studies.access.models import User
    from studies.files.folders import cache_folder

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")

    def address(size: int, query: str, uncached: bool = False) -> str:
        if uncached:
            shutil.rmtree(cache_folder(stimuli[size].study_id))
        return f"/s/n{size}/screening/{stimuli[size].pk}/{query}"

    def served(path: str) -> float:
        began = time.process_time()
        assert b"Skin conductance responses" in client.get(path).content
        return 1000 * (time.process_time() - began)

    print("| | 30 participants | 300 participants | Ratio |\n|---|---|---|---|")
    for query, name in QUERIES.items():
        row(f"{name}: size", 1, lambda n, q=query: len(client.get(address(n, q)).text) / 1e3, "kB")
        row(f"{name}: server CPU", 15, lambda n, q=query: served(address(n, q)))
        row(f"{name}: server CPU, uncached", 3, lambda n, q=query: served(address(n, q, True)))

    with lab.up(), sync_playwright() as playwright:
        executable = shutil.which("chromium") or shutil.which("google-chrome")
        page = playwright.chromium.launch(executable_path=executable).new_page()
        lab.sign_in(page)

        def loaded(path: str) -> float:
            page.goto(lab.url + path)
            ready_ms = page.wait_for_function(READY).json_value()
            page.locator(".note-form").first.wait_for()
            return float(ready_ms)

        for query, name in QUERIES.items():
            row(f"{name}: in a browser", 5, lambda n, q=query: loaded(address(n, q)))
        row("Default view: in a browser, uncached", 3, lambda n: loaded(address(n, "", True)))
    print("\nMedians. Uncached is the first load after the data changes.")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("VALAB_DATABASE_URL", None)  # never a real lab's
        os.environ |= {"VALAB_HOME": home, "DJANGO_SETTINGS_MODULE": "labsite.settings"}
        django.setup()
        report(Lab(Path(home)), prepare())


if __name__ == "__main__":
    main()
