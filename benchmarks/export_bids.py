"""Writing signals as BIDS physio files, beside the usual ways, on simulated 1,000 Hz signals."""

import gzip
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

from processing.signals import Floats
from processing.simulation import simulate_study
from studies.exports.bids.files import Folder

RATE_HZ = 1000
CHANNELS = ("ecg", "ppg", "eda", "respiration")


def valab(channels: list[Floats], path: Path) -> None:
    with ZipFile(path, "w") as archive:
        Folder(archive, "bids").write_samples("physio.tsv.gz", channels, lambda _: None)


def pandas(channels: list[Floats], path: Path) -> None:
    packing = {"method": "gzip", "compresslevel": 1}
    frame = pd.DataFrame(dict(enumerate(channels)))
    frame.to_csv(path, sep="\t", header=False, index=False, na_rep="n/a", compression=packing)


def numpy(channels: list[Floats], path: Path) -> None:
    with gzip.open(path, "wt", 1) as file:
        np.savetxt(file, np.column_stack(channels), "%.9g", "\t")


def seconds(write: Callable[[list[Floats], Path], None], channels: list[Floats]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        write(channels, Path(folder, "file"))
        return time.process_time() - start


def main() -> None:
    signals = simulate_study(1, 9, channels=CHANNELS, rate_hz=RATE_HZ).visits[0].signals
    print(
        "| Minutes | VA Lab (CPU s) | pandas | NumPy | Best rival ÷ VA Lab |\n|---|---|---|---|---|"
    )
    for minutes in (1, 10):
        channels = [np.array(s.values[: minutes * 60 * RATE_HZ], np.float32) for s in signals]
        ours, *rivals = (seconds(write, channels) for write in (valab, pandas, numpy))
        cells = " | ".join(f"{value:.2f}" for value in (ours, *rivals))
        print(f"| {minutes} | {cells} | {min(rivals) / ours:.1f} |")


if __name__ == "__main__":
    main()
