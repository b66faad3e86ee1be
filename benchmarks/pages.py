"""Every page and API list, and the default method, on 30 and on 300 simulated participants.

Each person has eight clips of 30 s and skin conductance. Requests go through Django's whole stack.
"""

import statistics
import time
from typing import Any

from benchmarks.harness import empty_lab

SIZES = (30, 300)
REPEATS = 5


def build(size: int) -> tuple[dict[str, str], float]:
    """The study's addresses by route, and the seconds that its default run took."""
    from studies.access.studies import create_study
    from studies.jobs.perform import jobs_run_here
    from studies.quality.preprocessing import start_preprocessing
    from tests import examples
    from tests.routes.addresses import readable_addresses

    study = create_study(None, f"Study of {size}", simulated=True)
    examples.populate(study, participants=size, clips=8, clip_s=30)
    began = time.perf_counter()
    examples.finished_run(study, method="context")
    run_s = time.perf_counter() - began
    with jobs_run_here():
        start_preprocessing(study)
    return readable_addresses(study), run_s


def cost(client: Any, address: str) -> tuple[float, int]:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    seconds = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        client.get(address).getvalue()
        seconds.append(time.perf_counter() - began)
    with CaptureQueriesContext(connection) as queries:
        client.get(address).getvalue()
    return statistics.median(seconds), len(queries)


def main() -> None:
    with empty_lab() as client:
        from studies.access.models import User
        from tests.api.clients import with_token

        client.defaults["HTTP_AUTHORIZATION"] = with_token(User.objects.get()).defaults[
            "HTTP_AUTHORIZATION"
        ]
        (small, small_run_s), (large, large_run_s) = map(build, SIZES)
        print("| Route | 30 people, ms | 300 people, ms | Ratio | Queries |")
        print("|---|--:|--:|--:|--:|")
        rows = [(route, cost(client, small[route]), cost(client, large[route])) for route in small]
        for route, (few_s, few), (many_s, many) in sorted(rows, key=lambda row: -row[2][0]):
            queries = few if few == many else f"{few}, {many}"
            times = f"{few_s * 1000:.0f} | {many_s * 1000:.0f} | {many_s / few_s:.1f}"
            print(f"| `{route}` | {times} | {queries} |")
        print(f"\nThe default run took {small_run_s:.1f} s and {large_run_s:.1f} s.")


if __name__ == "__main__":
    main()
