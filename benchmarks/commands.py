"""Each command and each method at its defaults, from a cold start, as a user would call it.

`demo` is the demo study. `case` is simulated in CASE's shape: 30 people, eight clips and eight
channels at 1,000 Hz, for 41 minutes each. It needs about 25 GB of disk. Methods run in the order
shown and share one cache, so the first pays for cleaning the signals. Name commands to time only
those, after the import.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.file_to_features import COLUMNS, RATE_HZ
from benchmarks.import_csv import in_own_process
from processing.methods import method_names
from processing.simulation import simulate
from processing.simulation.demo import write_demo, write_layout
from processing.simulation.videos import write_video


def write_study(size: str, folder: Path) -> None:
    folder.mkdir()
    if size == "demo":
        write_demo(folder)
    else:
        channels = tuple(COLUMNS.values())
        write_layout(folder, simulate(30, 8, 160, channels, RATE_HZ, baseline_s=210, filler_s=120))


def write_film(size: str, path: Path) -> None:
    write_video(simulate(1, 2, 30 if size == "demo" else 160, ("eda",)).clips[1], path)


def commands(folder: Path) -> Iterator[tuple[str, list[str | Path]]]:
    ecg = folder / "study" / "recordings" / "P01" / "amplifier.csv"
    yield "help", []
    yield "inspect", [ecg, "--json"]
    yield "beats", [ecg, "--channel=ecg", "--kind=ecg"]
    yield "video_content", [folder / "film.mp4"]
    yield "import_study", [folder / "study", "--study=timed"]
    for method in method_names():
        yield f"run --method={method}", ["timed"]
    yield "preprocess", ["timed"]
    yield "analyse", ["timed"]
    yield "analyse --measure=all", ["timed"]
    yield "trial_table", ["timed", folder / "trials.csv"]
    yield "verify", []
    yield "export_study", ["timed", folder / "archive.zip"]


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float

    def then(self, other: "Cost") -> "Cost":
        peak_mb = max(self.peak_mb, other.peak_mb)
        return Cost(self.cpu_s + other.cpu_s, self.wall_s + other.wall_s, peak_mb)


def measure(arguments: list[str | Path], home: Path, checkout: Path = Path()) -> Cost:
    variables = {name: value for name, value in os.environ.items() if "VALAB_" not in name}
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "labsite", *arguments],
        cwd=checkout,
        env=variables | {"VALAB_HOME": str(home), "PYTHONPATH": str(checkout)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise ChildProcessError("".join(errors.splitlines()[-1:]))
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(cpu_s, time.perf_counter() - began, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=["demo", "case"])
    parser.add_argument("only", nargs="*", metavar="command")
    asked = parser.parse_args()
    size, only = asked.size, asked.only
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_own_process(write_study, size, folder / "study")
        in_own_process(write_film, size, folder / "film.mp4")
        print("| Command | Seconds | Peak memory, MB |\n|---|--:|--:|")
        for command, arguments in commands(folder):
            if only and command.split()[0] not in ("import_study", *only):
                continue
            cost = measure([*command.split(), *arguments], folder / "home")
            print(f"| `{command}` | {cost.wall_s:.1f} | {cost.peak_mb:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
