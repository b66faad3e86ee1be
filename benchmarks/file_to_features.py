"""One simulated CASE-sized participant, from CSV to features, beside a script of the usual tools.

Each contender runs in a fresh process with one thread for linear algebra and an empty cache.
"""

import importlib
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

ROWS, RATE_HZ = 2_451_650, 1000
SHORT_S, LONG_S = 10, 300
STEPS_S = {"Windows end to end": (SHORT_S, LONG_S), "The papers' steps, 1 s and 30 s": (1, 30)}
COLUMNS = {
    "ecg": "ecg",
    "bvp": "ppg",
    "gsr": "eda",
    "rsp": "respiration",
    "skt": "temperature",
    "emg_zygo": "emg:zygomaticus",
    "emg_coru": "emg:corrugator",
    "emg_trap": "emg:trapezius",
}
SCRIPT_LIBRARIES = ("pandas", "neurokit2", "heartpy")
VALAB_LIBRARIES = (
    "processing.readers.table_recording",
    "processing.features.extract",
    "processing.cleaning.heart",
    "processing.cleaning.eda",
)


def write_participant(path: Path) -> None:
    import numpy as np
    import polars as pl

    from processing.simulation import simulate_study

    study = simulate_study(1, 8, 290, tuple(COLUMNS.values()), RATE_HZ)
    signals = zip(COLUMNS, study.visits[0].signals, strict=True)
    columns = {name: signal.values[:ROWS] for name, signal in signals}
    table = pl.DataFrame({"daqtime": np.arange(ROWS), **columns, "video": np.full(ROWS, 1)})
    table.write_csv(path, float_precision=3)


def parse_only(path: Path) -> None:
    import pandas as pd

    pd.read_csv(path)


def script(short_step_s: int, long_step_s: int, path: Path) -> float:
    import heartpy
    import neurokit2 as nk
    import numpy as np
    import pandas as pd

    warnings.simplefilter("ignore")
    table = pd.read_csv(path)
    ecg, pulse = nk.ecg_clean(table.ecg, RATE_HZ), nk.ppg_clean(table.bvp, RATE_HZ)
    peaks = nk.ecg_peaks(ecg, RATE_HZ)[1]["ECG_R_Peaks"]
    nk.ppg_peaks(pulse, RATE_HZ)
    skin = nk.eda_process(table.gsr, RATE_HZ)[0]
    skin[["EDA_Tonic", "EDA_Phasic"]].rolling(SHORT_S * RATE_HZ, step=short_step_s * RATE_HZ).mean()
    for first in range(0, ROWS - LONG_S * RATE_HZ, long_step_s * RATE_HZ):
        inside = peaks[(peaks >= first) & (peaks < first + LONG_S * RATE_HZ)]
        nk.hrv_time(inside, RATE_HZ)
        nk.hrv_frequency(inside, RATE_HZ)
    rates = []
    for wave in (ecg, pulse):
        for first in range(0, ROWS - SHORT_S * RATE_HZ, short_step_s * RATE_HZ):
            with suppress(heartpy.exceptions.BadSignalWarning):
                window = wave[first : first + SHORT_S * RATE_HZ]
                rates.append(heartpy.process(window, RATE_HZ)[1]["bpm"])
    return float(np.nanmedian(rates))


def valab(
    short_step_s: int, long_step_s: int, path: Path, every_channel: bool = False, threads: int = 1
) -> float:
    import numpy as np

    from processing.features.extract import extract
    from processing.readers.recording import ReadOptions
    from processing.readers.regularise import regularise
    from processing.readers.table_recording import read
    from processing.study import Study, Trial, Visit
    from processing.windows import make_windows
    from processing.workspace import Cache, Workspace

    signals = tuple(regularise(channel) for channel in read(path, ReadOptions()).channels)
    study = Study((Visit("1", "1", signals, (Trial("all", 0, ROWS / RATE_HZ),)),))
    channels = study.channels if every_channel else ("ecg", "ppg", "eda")
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Cache(Path(folder)), threads=threads)
        short = extract(
            make_windows(study, SHORT_S, short_step_s),
            dict.fromkeys(channels, "standard"),
            workspace,
        )
        extract(make_windows(study, LONG_S, long_step_s), {"ecg": "standard"}, workspace)
    return float(np.nanmedian([short["ecg.bpm"], short["ppg.bpm"]]))


def measure(work: Callable[[Path], Any], libraries: tuple[str, ...], path: Path) -> list[Any]:
    import resource

    start = time.perf_counter()
    for library in libraries:
        importlib.import_module(library)
    loaded, cpu = time.perf_counter(), time.process_time()
    result = work(path)
    seconds, cpu_seconds = time.perf_counter() - loaded, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return [seconds, cpu_seconds, loaded - start, megabytes, result]


def in_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def compare(title: str, steps_s: tuple[int, int], path: Path) -> None:
    contenders = {
        "pandas, NeuroKit2 and HeartPy": (partial(script, *steps_s), SCRIPT_LIBRARIES),
        "VA Lab, the same three channels": (partial(valab, *steps_s), VALAB_LIBRARIES),
        "… with a thread for each core, as a job has": (
            partial(valab, *steps_s, threads=os.cpu_count() or 1),
            VALAB_LIBRARIES,
        ),
        "VA Lab, all eight": (partial(valab, *steps_s, every_channel=True), VALAB_LIBRARIES),
        "pandas, parsing alone": (parse_only, ("pandas",)),
    }
    results = {name: in_fresh_process(measure, *how, path) for name, how in contenders.items()}
    print(f"\n| {title} | Seconds | Times as fast | CPU s | Imports s | Peak MB | Median bpm |")
    print("|---|---|---|---|---|---|---|")
    script_s = next(iter(results.values()))[0]
    for name, (seconds, cpu_s, imports_s, megabytes, bpm) in results.items():
        print(
            f"| {name} | {seconds:.2f} | {script_s / seconds:.1f} | {cpu_s:.2f} | {imports_s:.1f} "
            f"| {megabytes:,.0f} | {f'{bpm:.1f}' if bpm else ''} |"
        )


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sub_1.csv")
        in_fresh_process(write_participant, path)
        for title, steps_s in STEPS_S.items():
            compare(title, steps_s, path)


if __name__ == "__main__":
    main()
