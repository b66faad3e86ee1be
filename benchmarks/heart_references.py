"""Public recordings with known beats, and how detections are scored against them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import wfdb

from processing.kinds import Kind
from processing.signals import Floats, Signal, Span

TOLERANCE_S = 0.15
_BEAT_SYMBOLS = list("NLRBAaJSVrFejnE/fQ?")
_SHORTEST_PULSE_DELAY_S = 0.1


@dataclass(frozen=True, eq=False)
class Labelled:
    signal: Signal
    beats_s: Floats
    unscored: tuple[Span, ...] = ()

    def errors(self, found_s: Floats) -> tuple[int, int]:
        """Missed and false beats."""
        true_s = self.beats_s
        for start_s, end_s in self.unscored:
            true_s, found_s = (t[(t < start_s) | (t > end_s)] for t in (true_s, found_s))
        hits = np.count_nonzero(~np.isnan(offsets_s(true_s, found_s)))
        return len(true_s) - int(hits), len(found_s) - int(hits)


def offsets_s(true_s: Floats, found_s: Floats) -> Floats:
    """How late each true moment's match is, or NaN. A detection matches one moment at most."""
    if not len(found_s):
        return np.full(len(true_s), np.nan)
    nearest = np.searchsorted((found_s[1:] + found_s[:-1]) / 2, true_s)
    late_s = found_s[nearest] - true_s
    close = np.flatnonzero(np.abs(late_s) <= TOLERANCE_S)
    matched = close[np.unique(nearest[close], return_index=True)[1]]
    return np.where(np.isin(np.arange(len(true_s)), matched), late_s, np.nan)


def read_lead(header: Path, lead: int = 0) -> Signal:
    record = wfdb.read_record(header, layout="uniform", channels=[lead])
    return Signal(
        header.stem, Kind.ECG, "mV", float(record.metadata.fs), record.signals.values[:, 0]
    )


def read_marks(labels: Path, rate_hz: float) -> tuple[Floats, np.ndarray]:
    marks = wfdb.read_annotations(labels)
    return marks.sample / rate_hz, np.array(marks.symbol)


def labelled_ecgs(folder: Path, lead: int = 0) -> list[Labelled]:
    records = []
    for labels in sorted(folder.rglob("*.atr")):
        signal = read_lead(labels.with_suffix(".hea"), lead)
        times_s, symbols = read_marks(labels, signal.rate_hz)
        flutter = tuple(zip(times_s[symbols == "["], times_s[symbols == "]"], strict=True))
        records.append(Labelled(signal, times_s[np.isin(symbols, _BEAT_SYMBOLS)], flutter))
    return records


def ecgs_with_pulse(case: Path, formats: Path) -> Iterator[tuple[Signal, Signal]]:
    tables = [(path, "ecg", "bvp", 100) for path in sorted(case.rglob("physiological/*.csv"))]
    tables += [(path, " II", " PLETH", 125) for path in formats.rglob("bidmc_01_Signals.csv")]
    for path, ecg, pulse, rate_hz in tables:
        table = pl.read_csv(path, schema_overrides={ecg: pl.Float64, pulse: pl.Float64})
        yield (
            Signal(path.stem, Kind.ECG, "mV", rate_hz, table[ecg].to_numpy()),
            Signal(path.stem, Kind.PPG, "", rate_hz, table[pulse].to_numpy()),
        )


def pulse_errors(pulse: Signal, found_s: Floats, r_peaks_s: Floats) -> tuple[int, int, float]:
    """Missed and false beats once the usual delay is taken off, and the mean interval error."""
    following = np.searchsorted(found_s, r_peaks_s + _SHORTEST_PULSE_DELAY_S).clip(
        max=len(found_s) - 1
    )
    due_s = r_peaks_s + np.median(found_s[following] - r_peaks_s)
    # A pulse at either end may belong to an R peak outside the recording, and the reverse.
    ends = ((-np.inf, due_s[0] - TOLERANCE_S), (pulse.end_s - TOLERANCE_S, np.inf))
    missed, false = Labelled(pulse, due_s, ends).errors(found_s)
    return missed, false, 1000 * float(np.nanmean(np.abs(np.diff(offsets_s(due_s, found_s)))))
