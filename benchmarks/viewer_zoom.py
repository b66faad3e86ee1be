"""What one zoom of the viewer costs on a 10-minute recording and on a 10-hour one.

Each request goes through Django's whole stack to the real view. The ECG is simulated: ten minutes
at 1,000 Hz with five trials and five dropouts, repeated to length.
"""

import io
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.harness import empty_lab
from processing.cleaning.gaps import with_values
from processing.simulation import simulate_study
from processing.study import Study, Trial

RATE_HZ = 1000
SHORT_S, LONG_S = 600, 36_000
TRIAL_EVERY_S = 120
VIEWS_S = {"Everything": LONG_S, "5 min": 300, "30 s": 30, "1 s": 1, "20 samples": 0.02}
REPEATS = 40


def simulated() -> Study:
    source = simulate_study(participants=1, clips=9, channels=("ecg",), rate_hz=RATE_HZ).visits[0]
    samples = np.array(source.signals[0].values[: SHORT_S * RATE_HZ], np.float32)
    samples.reshape(-1, TRIAL_EVERY_S * RATE_HZ)[:, : 3 * RATE_HZ] = np.nan
    visits = (
        replace(
            source,
            participant=str(length_s),
            signals=(with_values(source.signals[0], np.tile(samples, length_s // SHORT_S)),),
            trials=tuple(Trial("clip", at_s, 100) for at_s in range(0, length_s, TRIAL_EVERY_S)),
        )
        for length_s in (SHORT_S, LONG_S)
    )
    return Study(tuple(visits))


def prepare(client: Any) -> Callable[[int, float, float], Any]:
    """Makes and preprocesses the study. Returns a function that asks for a stretch of it."""
    from django.core.management import call_command
    from django.urls import reverse

    from studies.access.studies import create_study
    from studies.recordings.models import Channel
    from tests.examples import populate

    populate(create_study(None, "Zoom", "zoom", simulated=True), simulated())
    call_command("preprocess", "zoom", "--set=features=heart_rate", stdout=io.StringIO())
    addresses = {
        channel.samples // RATE_HZ: reverse("quality:stretch", args=["zoom", channel.pk])
        for channel in Channel.objects.all()
    }
    return lambda length_s, start_s, end_s: client.get(
        addresses[length_s], {"from": start_s, "to": end_s}
    )


def report(ask: Callable[[int, float, float], Any]) -> None:
    random = np.random.default_rng(0)
    print("| In view | 10 minutes | 10 hours | Ratio | Reply, 10 minutes | Reply, 10 hours |")
    print("|---|---|---|---|---|---|")
    for name, view_s in VIEWS_S.items():
        costs: dict[int, list[tuple[float, int]]] = {SHORT_S: [], LONG_S: []}
        for _ in range(REPEATS):
            for length_s, found in costs.items():  # in turn, so that both meet the same load
                start_s = random.uniform(0, max(length_s - view_s, 0))
                began = time.process_time()
                response = ask(length_s, start_s, start_s + view_s)
                found.append((time.process_time() - began, len(response.content)))
                assert any(trace.get("name") == "Cleaned" for trace in response.json()["data"])
        (short, short_size), (long, long_size) = (
            map(statistics.median, zip(*found, strict=True)) for found in costs.values()
        )
        print(
            f"| {name} | {short * 1000:.1f} ms | {long * 1000:.1f} ms | {long / short:.2f} "
            f"| {short_size / 1000:.0f} kB | {long_size / 1000:.0f} kB |"
        )
    print(f"\nMedian CPU time of {REPEATS} requests at random places.")


def main() -> None:
    with empty_lab() as client:
        report(prepare(client))


if __name__ == "__main__":
    main()
