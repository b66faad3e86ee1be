"""Importing a CASE-sized table, and one ten times as long, against a bare `polars.read_csv`.

The import is `valab import_study`'s whole job: it reads the table, stores every channel, keeps a
copy of the original, takes every file's SHA-256 and saves the rows. Each measurement has its own
process, and starts once its libraries are loaded.
The tables are simulated, with CASE's columns and precision.
"""

import argparse
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
from django.core.management import call_command

from benchmarks.harness import empty_lab

CASE_ROWS = 2_451_650
LEVELS = {"ecg": 0.8, "bvp": 37, "gsr": 12, "rsp": 28, "skt": 29}
LEVELS |= {"emg_zygo": 7, "emg_coru": 8, "emg_trap": 6}


def write_table(path: Path, repeats: int) -> None:
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(level, 0.5, CASE_ROWS).round(3) for name, level in LEVELS.items()}
    rows = np.arange(CASE_ROWS)
    frame = pl.DataFrame({"daqtime": rows, **columns, "video": rows // 150_000})
    with path.open("wb") as file:
        for repeat in range(repeats):
            later = frame.with_columns(pl.col("daqtime") + repeat * CASE_ROWS)
            later.write_csv(file, include_header=repeat == 0)


def bare_read(path: Path) -> None:
    pl.read_csv(path)


def full_import(path: Path) -> None:
    call_command("import_study", path.parents[2], "--study=large", stdout=io.StringIO())


def _timed(work: Callable[[Path], None], path: Path) -> tuple[float, float, float]:
    with empty_lab() as client, redirect_stderr(io.StringIO()):
        client.get("/")  # loads the apps
        for module in ("layouts.file_kinds", "layouts.planner", "readers.table_recording"):
            import_module(f"processing.{module}")
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        work(path)
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return wall_s, cpu_s, peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def in_own_process(work: Callable[..., object], *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10], help="multiples of CASE")
    print("| Rows | File, MB | read_csv, s | Import, s | Ratio | CPU ratio | Import peak, MB |")
    print("|---|---|---|---|---|---|---|")
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "recordings", "P1", "table.csv")
            path.parent.mkdir(parents=True)
            Path(folder, "trials.csv").write_text("participant,stimulus,start,end\nP1,film,0,60\n")
            in_own_process(write_table, path, size)
            rounds = [
                [in_own_process(_timed, work, path) for work in (bare_read, full_import)]
                for _ in range(3 if size < 5 else 2)
            ]
            bare, ours = np.min(np.array(rounds), axis=0)
            print(
                f"| {size * CASE_ROWS:,} | {path.stat().st_size / 1e6:,.0f} | {bare[0]:.2f} "
                f"| {ours[0]:.2f} | {ours[0] / bare[0]:.2f} | {ours[1] / bare[1]:.2f} "
                f"| {np.max(np.array(rounds), axis=0)[1][2]:,.0f} |"
            )


if __name__ == "__main__":
    main()
