"""From signals in memory to an event-related table, beside NeuroKit2. Simulated; CPU time.

Each contender is run once on a short recording first, so that imports and compiling are not timed.
"""

import tempfile
import warnings
from pathlib import Path

import neurokit2 as nk
import numpy as np

from benchmarks.harness import timed
from processing.analysis import analyse
from processing.analysis.settings import TrialTableSettings
from processing.simulation import simulate_study
from processing.study import Study, TrialRole
from processing.workspace import Cache, Workspace

KINDS = {"ecg": "ecg", "eda": "eda", "rsp": "respiration"}
SIZES = {"3 minutes at 250 Hz": (12, 250), "10 minutes at 1,000 Hz": (40, 1000)}


def recording(trials: int, rate_hz: int) -> Study:
    return simulate_study(1, trials, 10, tuple(KINDS.values()), rate_hz, baseline_s=10, filler_s=5)


def valab(study: Study, cache: Path, to_s: float = 6) -> int:
    settings = TrialTableSettings(to_s=to_s, baseline="before")
    return len(analyse(study, settings, workspace=Workspace(Cache(cache))).trials["order"])


def neurokit(study: Study) -> int:
    visit = study.visits[0]
    rate_hz = round(visit.signals[0].rate_hz)
    signals = {
        name: np.asarray(s.values, float) for name, s in zip(KINDS, visit.signals, strict=True)
    }
    onsets = [round(t.onset_s * rate_hz) for t in visit.trials if t.role is TrialRole.STIMULUS]
    processed, _ = nk.bio_process(**signals, sampling_rate=rate_hz)
    epochs = nk.epochs_create(processed, onsets, rate_hz, epochs_start=-2, epochs_end=6)
    return len(nk.bio_analyze(epochs, sampling_rate=rate_hz, method="event-related"))


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        valab(short := recording(4, 200), Path(folder))
        neurokit(short)
        for name, size in SIZES.items():
            study = recording(*size)
            ours, rows = timed(lambda study=study: valab(study, Path(folder)))
            again, _ = timed(lambda study=study: valab(study, Path(folder), to_s=4))
            theirs, their_rows = timed(lambda study=study: neurokit(study))
            assert rows == their_rows
            print(
                f"{name}, {rows} events: VA Lab {ours:.3f} s, NeuroKit2 {theirs:.2f} s, "
                f"{theirs / ours:.0f} times. Another window: {again:.3f} s."
            )


if __name__ == "__main__":
    main()
