"""HRV from the same beats, beside NeuroKit2 and HeartPy.

The beats are the cardiologists' labels in every five minutes of the MIT-BIH and QT records that
VA Lab finds wholly normal, so that no tool's correction comes into it.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator

import neurokit2 as nk
import numpy as np
from heartpy import analysis

from benchmarks.harness import unpacked
from benchmarks.heart_references import labelled_ecgs
from processing.cleaning.cleaned import Cleaned
from processing.cleaning.intervals import heart_rate_curve, judge_intervals
from processing.features.beat_interval import GROUPS
from processing.signals import Floats

WINDOW_S = 300
Measures = dict[str, float]


def stretches() -> Iterator[tuple[Floats, Measures]]:
    with unpacked("mitdb") as mitdb, unpacked("qtdb") as qtdb:
        records = labelled_ecgs(mitdb) + labelled_ecgs(qtdb)
    for record in records:
        beats_s = np.round(record.beats_s, 3)
        trusted = np.ones(len(beats_s), bool)
        series = judge_intervals(beats_s, np.diff(beats_s, prepend=np.nan), trusted)
        curves = {"heart_rate": heart_rate_curve(series, record.signal)}
        cleaned = Cleaned(record.signal, curves, {"beats": series.marks()})
        for start_s in np.arange(0, record.signal.end_s - WINDOW_S + 1, WINDOW_S):
            inside = (beats_s >= start_s) & (beats_s < start_s + WINDOW_S)
            if not np.isnan(series.normal_s[inside][1:]).any():
                span = np.array([[start_s], [start_s + WINDOW_S]])
                found = [group.compute(cleaned, *span) for group in GROUPS]
                yield beats_s[inside], {k: v[0] for each in found for k, v in each.items()}


def neurokit(beats_s: Floats) -> Measures:
    peaks = np.round(beats_s * 1000).astype(int)
    tables = (nk.hrv_time(peaks), nk.hrv_frequency(peaks, normalize=False), nk.hrv_nonlinear(peaks))
    found = {key.removeprefix("HRV_"): table[key][0] for table in tables for key in table}
    same = {
        "mean_nn": "MeanNN",
        "median_nn": "MedianNN",
        "sdnn": "SDNN",
        "rmssd": "RMSSD",
        "sdsd": "SDSD",
        "pnn20": "pNN20",
        "pnn50": "pNN50",
        "sd1": "SD1",
        "sd2": "SD2",
        "sd1_sd2": "SD1SD2",
        "poincare_area": "S",
        "vlf": "VLF",
        "lf": "LF",
        "hf": "HF",
        "lf_hf": "LFHF",
        "total_power": "TP",
    }
    return {ours: found[theirs] for ours, theirs in same.items()} | {
        "cvnn": 100 * found["CVNN"],
        "mad_nn": found["MadNN"] / 1.4826,
        "hf_nu": 100 * found["HF"] / (found["LF"] + found["HF"]),
    }


def heartpy(beats_s: Floats) -> Measures:
    intervals = np.round(1000 * np.diff(beats_s))
    data = analysis.update_rr({"RR_list": intervals, "binary_peaklist": np.ones(len(beats_s))})
    found: Measures = {}
    analysis.calc_ts_measures(intervals, data["RR_diff"], data["RR_sqdiff"], found, data)
    analysis.calc_poincare(intervals, measures=found, working_data=data)
    analysis.calc_breathing(intervals, measures=found, working_data=data)
    same = {
        **{name: name for name in ("bpm", "sdnn", "rmssd", "sd1", "sd2")},
        "mean_nn": "ibi",
        "sdsd_abs": "sdsd",
        "mad_nn": "hr_mad",
        "poincare_area": "s",
        "sd1_sd2": "sd1/sd2",
    }
    return {ours: found[theirs] for ours, theirs in same.items()} | {
        "pnn20": 100 * found["pnn20"],
        "pnn50": 100 * found["pnn50"],
        "hrv_breathing_rate": 60 * found["breathingrate"],
    }


def main() -> None:
    warnings.simplefilter("ignore")
    gaps: dict[str, list[list[float]]] = defaultdict(lambda: [[], []])
    for beats_s, ours in stretches():
        for column, peer in enumerate((neurokit, heartpy)):
            for name, theirs in peer(beats_s).items():
                gaps[name][column].append(abs(ours[name] - theirs) / (theirs or 1))
    print(
        f"| Difference in {len(gaps['sdnn'][0])} windows: median, largest | NeuroKit2 | HeartPy |"
    )
    print("|---|---|---|")
    for name, columns in gaps.items():
        cells = (f"{np.median(each):.2%}, {max(each):.2%}" if each else "" for each in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
