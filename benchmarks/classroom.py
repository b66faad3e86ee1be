"""A hundred people each fetch 5 MB of video and send ratings, beside fifty stalled downloads."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.harness import empty_lab

PEOPLE, STALLED = 100, 50
SEND_EVERY_S = 2  # as the rating page does


def main() -> None:
    with empty_lab(), tempfile.TemporaryDirectory() as folder:
        from tests.faults.classroom import hold_class
        from tests.live import Lab

        seconds, rated = hold_class(Lab(Path(folder)), PEOPLE, STALLED, 500_000, SEND_EVERY_S)
    print("| People | Stalled | Requests | Median, s | Slowest, s | People's ratings stored |")
    print("|--:|--:|--:|--:|--:|--:|")
    times = f"{statistics.median(seconds):.3f} | {max(seconds):.2f}"
    print(f"| {PEOPLE} | {STALLED} | {len(seconds):,} | {times} | {rated} |")


if __name__ == "__main__":
    main()
