"""Whole jobs from a cold start, beside another checkout of VA Lab, such as the last release.

Both run the same commands on the same files in this Python, each in an empty lab. Only
`stress-predict` is real data; the other studies are simulated.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.commands import Cost, measure, write_study
from benchmarks.harness import real_file
from benchmarks.import_csv import in_own_process
from processing.simulation import simulate
from processing.simulation.demo import write_layout

EEG_CAP = tuple(f"eeg:E{number}" for number in range(1, 65))


def write_simulated(arguments: tuple[object, ...], folder: Path) -> None:
    folder.mkdir()
    write_layout(folder, simulate(*arguments))


def write_zipped(size: str, folder: Path) -> None:
    write_study(size, folder)
    with ZipFile(folder.with_suffix(".zip"), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    shutil.rmtree(folder)


def copy_real(name: str, path: Path) -> None:
    path.with_suffix(".zip").write_bytes(real_file(name).read_bytes())


@dataclass(frozen=True)
class TimedJob:
    write: Callable[[Path], None]
    method: str = "context"
    with_import: bool = False


JOBS = {
    "stress-predict": TimedJob(partial(copy_real, "stress-predict"), with_import=True),
    "case": TimedJob(partial(write_study, "case"), with_import=True),
    "case-zip": TimedJob(partial(write_zipped, "case"), with_import=True),
    "corrnet": TimedJob(partial(write_study, "demo"), "corrnet"),
    "film": TimedJob(partial(write_simulated, (100, 1, 7200, ("eda",), 8))),
    "100-people": TimedJob(partial(write_simulated, (100, 4, 60, ("eda",), 8))),
    "1000-people": TimedJob(partial(write_simulated, (1000, 4, 60, ("eda",), 8))),
    "eeg": TimedJob(partial(write_simulated, (45, 40, 60, EEG_CAP, 128))),
}


def cost_of(job: TimedJob, study: Path, checkout: Path) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        command = partial(measure, home=Path(home), checkout=checkout)
        command(["migrate"])
        imported = command(["import_study", study, "--study=timed"])
        run = command(["run", "timed", f"--method={job.method}"])
    return imported.then(run) if job.with_import else run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the other checkout")
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    arguments = parser.parse_args()
    checkouts = {"Release": arguments.release.resolve(), "This": Path(__file__).parents[1]}
    print("| Job | Code | CPU, s | Wall, s | Peak, MB |\n|---|---|--:|--:|--:|")
    for name in arguments.jobs:
        with tempfile.TemporaryDirectory() as folder:
            in_own_process(JOBS[name].write, Path(folder, "study"))
            [study], costs = Path(folder).iterdir(), []
            for label, checkout in checkouts.items():
                try:
                    costs.append(cost := cost_of(JOBS[name], study, checkout))
                    row = f"{cost.cpu_s:.1f} | {cost.wall_s:.1f} | {cost.peak_mb:,.0f}"
                except ChildProcessError as error:
                    row = f"{error} | |"
                print(f"| {name} | {label} | {row} |", flush=True)
        if len(costs) == len(checkouts):
            ratios = " | ".join(f"{old / new:.2f}" for old, new in zip(*costs, strict=True))
            print(f"| {name} | Release ÷ this | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
