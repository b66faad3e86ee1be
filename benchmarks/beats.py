"""Beats and waves in public recordings, beside SleepECG and NeuroKit2."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import neurokit2 as nk
import numpy as np
import sleepecg
from scipy.signal import resample_poly

from benchmarks.harness import unpacked
from benchmarks.heart_references import (
    Labelled,
    ecgs_with_pulse,
    labelled_ecgs,
    offsets_s,
    pulse_errors,
    read_lead,
    read_marks,
)
from processing.cleaning.beats import detect_beats
from processing.cleaning.filters import band_pass
from processing.cleaning.gaps import with_values
from processing.features.clean import clean
from processing.signals import Floats, Signal


def sleepecg_beats(ecg: Signal) -> Floats:
    return sleepecg.detect_heartbeats(ecg.values, ecg.rate_hz) / ecg.rate_hz


def neurokit_beats(ecg: Signal) -> Floats:
    cleaned = nk.ecg_clean(ecg.values, ecg.rate_hz)
    return nk.ecg_findpeaks(cleaned, ecg.rate_hz)["ECG_R_Peaks"] / ecg.rate_hz


def neurokit_pulses(pulse: Signal) -> Floats:
    cleaned = nk.ppg_clean(pulse.values, pulse.rate_hz)
    return nk.ppg_findpeaks(cleaned, pulse.rate_hz)["PPG_Peaks"] / pulse.rate_hz


DETECTORS = {"VA Lab": detect_beats, "SleepECG": sleepecg_beats, "NeuroKit2": neurokit_beats}


def resampled(rate_hz: int, record: Labelled) -> Signal:
    up, down = Fraction(rate_hz, round(record.signal.rate_hz)).as_integer_ratio()
    values = resample_poly(record.signal.values, up, down, padtype="edge")
    return with_values(record.signal, values, rate_hz)


def with_noise(low_hz: float, high_hz: float, share: float, record: Labelled) -> Signal:
    """In every other ten seconds, with an SD that is a share of the QRS height."""
    ecg = record.signal
    white = np.random.default_rng(0).normal(size=len(ecg.values))
    noise = band_pass(with_values(ecg, white), low_hz, high_hz, order=2).values
    noise *= share * qrs_height(record) / noise.std() * (ecg.times_s % 20 > 10)
    return with_values(ecg, ecg.values + noise)


def with_tall_t_waves(record: Labelled) -> Signal:
    ecg = record.signal
    crests = np.zeros(len(ecg.values) + 1)
    crests[ecg.index_at(record.beats_s + 0.28)] = 1.5 * qrs_height(record)
    wave = np.exp(-0.5 * (np.arange(-90, 91) / ecg.rate_hz / 0.045) ** 2)
    return with_values(ecg, ecg.values + np.convolve(crests[:-1], wave, "same"))


def qrs_height(record: Labelled) -> float:
    around = record.signal.index_at(record.beats_s[1:-1, None] + np.linspace(-0.06, 0.06, 45))
    return float(np.median(np.ptp(record.signal.values[around], axis=1)))


ALTERATIONS: dict[str, Callable[[Labelled], Signal]] = {
    "at 50 Hz": partial(resampled, 50),
    "at 100 Hz": partial(resampled, 100),
    "at 1,000 Hz": partial(resampled, 1000),
    "inverted": lambda record: with_values(record.signal, -record.signal.values),
    "with simulated muscle noise": partial(with_noise, 5, 100, 0.2),
    "with simulated electrode motion": partial(with_noise, 1, 10, 0.25),
    "with simulated tall T waves": with_tall_t_waves,
}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def score(title: str, records: list[Labelled]) -> None:
    cells = []
    for detect in DETECTORS.values():
        try:
            missed, false = np.sum([each.errors(detect(each.signal)) for each in records], axis=0)
            cells.append(f"{missed + false:,} ({missed:,} + {false:,})")
        except ValueError:  # SleepECG's filter does not fit a low rate
            cells.append("fails")
    row(title, *cells)


def r_peaks(mitdb: Path, qtdb: Path) -> None:
    records = labelled_ecgs(mitdb)
    held_out = records[0::2]
    heading("Errors (missed + false)", *DETECTORS)
    score("MIT-BIH, 22 records", records)
    score("The 11 used in development", records[1::2])
    score("The 11 held out", held_out)
    score("Held out, second lead", labelled_ecgs(mitdb, 1)[0::2])
    for name, alter in ALTERATIONS.items():
        score(f"Held out, {name}", [replace(each, signal=alter(each)) for each in held_out])
    score("QT Database, 7 records", labelled_ecgs(qtdb))

    seconds = []
    for detect in DETECTORS.values():
        start = time.process_time()
        for record in records:
            detect(record.signal)
        seconds.append(f"{time.process_time() - start:.2f}")
    row("CPU seconds, 22 records", *seconds)


def pulses(pairs: Iterable[tuple[Signal, Signal]]) -> None:
    heading("Pulse against ECG: missed + false, interval error", "Beats", "VA Lab", "NeuroKit2")
    for ecg, pulse in pairs:
        # A third party's R peaks favour neither side.
        true_s = sleepecg_beats(ecg)
        found = [pulse_errors(pulse, f(pulse), true_s) for f in (detect_beats, neurokit_pulses)]
        row(pulse.name, len(true_s), *("{} + {}, {:.1f} ms".format(*each) for each in found))


def wave_times(ecg: Signal) -> Iterator[dict[str, Floats]]:
    beats = clean(ecg).marks["beats"].values
    yield {wave: beats[f"{wave}_time_s"] for wave in "pt"}
    cleaned = nk.ecg_clean(ecg.values, ecg.rate_hz)
    peaks = nk.ecg_findpeaks(cleaned, ecg.rate_hz)["ECG_R_Peaks"]
    found = nk.ecg_delineate(cleaned, peaks, ecg.rate_hz)[1]
    yield {wave: np.array(found[f"ECG_{wave.upper()}_Peaks"]) / ecg.rate_hz for wave in "pt"}


def waves(qtdb: Path) -> None:
    offsets: dict[str, list[list[float]]] = {wave: [[], []] for wave in "pt"}
    for labels in sorted(qtdb.rglob("*.q1c")):
        ecg = read_lead(labels.with_suffix(".hea"))
        times_s, symbols = read_marks(labels, ecg.rate_hz)
        for tool, found in enumerate(wave_times(ecg)):
            for wave, found_s in found.items():
                found_s = np.sort(found_s[~np.isnan(found_s)])
                offsets[wave][tool].extend(offsets_s(times_s[symbols == wave], found_s))
    heading("QT Database: within 40 ms, median error", "Marks", "VA Lab", "NeuroKit2")
    for wave, tools in offsets.items():
        errors_ms = 1000 * np.abs(tools)
        cells = (f"{np.mean(ms < 40.5):.1%}, {np.nanmedian(ms):.0f} ms" for ms in errors_ms)
        row(f"{wave.upper()} peaks", errors_ms.shape[1], *cells)


def main() -> None:
    warnings.simplefilter("ignore")
    with unpacked("mitdb") as mitdb, unpacked("qtdb") as qtdb:
        r_peaks(mitdb, qtdb)
        waves(qtdb)
    with unpacked("case-cardiac") as case, unpacked("formats") as formats:
        pulses(ecgs_with_pulse(case, formats))


if __name__ == "__main__":
    main()
