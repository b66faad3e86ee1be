"""A hundred people watch a video at 4 Mbit/s and rate it, beside fifty stalled downloads."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.harness import empty_lab

PEOPLE, STALLED = 100, 50


def main() -> None:
    with empty_lab(), tempfile.TemporaryDirectory() as folder:
        from tests.faults.classroom import hold_class
        from tests.live import Lab

        seconds, rated = hold_class(Lab(Path(folder)), PEOPLE, STALLED, 500_000, pace_s=1)
    print("| People | Stalled | Requests | Median, s | Slowest, s | People's ratings stored |")
    print("|--:|--:|--:|--:|--:|--:|")
    times = f"{statistics.median(seconds):.3f} | {max(seconds):.2f}"
    print(f"| {PEOPLE} | {STALLED} | {len(seconds):,} | {times} | {rated} |")


if __name__ == "__main__":
    main()
