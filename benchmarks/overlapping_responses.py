"""Planted skin conductance responses that overlap, scored beside every method of NeuroKit2.

NeuroKit2 gets the best of its decompositions, peak finders and ways to score, picked for each row
and each column with the answers in hand.
"""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import neurokit2 as nk
import numpy as np

from benchmarks.harness import timed
from processing.features.clean import clean
from processing.features.skin_responses import score_events
from processing.features.windowed import Windowed
from processing.signals import Floats, Signal
from processing.simulation.overlaps import SHAPES, Overlaps, plant_overlaps

SEEDS = range(100, 104)
NOISES_US = (0.005, 0.03)
DECOMPOSITIONS = ("highpass", "smoothmedian", "cvxeda", "sparse")
FINDERS = ("neurokit", "gamboa2008", "kim2004", "vanhalem2020", "nabian2018")
LATENCY_S, PEAKS_S = (1.0, 4.0), (2.0, 6.0)
BREAKDOWNS = (ValueError, IndexError, ArithmeticError, TypeError)


def ours(planted: Overlaps) -> Floats:
    return score_events(clean(planted.signal), planted.events_s, LATENCY_S)["magnitude"]


def neurokit(planted: Overlaps, decomposition: str) -> Iterator[tuple[str, Floats]]:
    signal, events_s, rate_hz = planted.signal, planted.events_s, int(planted.signal.rate_hz)
    cleaned = nk.eda_clean(signal.values, rate_hz)
    phasic = nk.eda_phasic(cleaned, rate_hz, decomposition)["EDA_Phasic"].to_numpy()
    curve = Signal("phasic", signal.kind, signal.unit, rate_hz, phasic)
    top = Windowed.of_signal(curve, *np.add.outer(PEAKS_S, events_s)).max
    yield "maximum", top
    yield "rise", (top - phasic[curve.index_at(events_s + LATENCY_S[0])]).clip(min=0)
    for finder, least in itertools.product(FINDERS, (0.1, 0.02)):
        with suppress(*BREAKDOWNS):
            found = nk.eda_peaks(phasic, rate_hz, finder, least)[1]
            for name, window_s in (("SCR_Onsets", LATENCY_S), ("SCR_Peaks", PEAKS_S)):
                after_s = np.asarray(found[name], float) / rate_hz - events_s[:, None]
                inside = (after_s >= window_s[0]) & (after_s < window_s[1])
                yield f"{finder}, {least}, {name}", inside @ np.nan_to_num(found["SCR_Amplitude"])


def accuracy(truth: Floats, scores: list[Floats]) -> tuple[float, float]:
    """Pearson's r and the mean absolute error. An event that was not scored counts as 0."""
    found = np.nan_to_num(np.concatenate(scores))
    return np.nan_to_num(np.corrcoef(truth, found)[0, 1]), np.abs(found - truth).mean()


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Simulated shape | Noise (µS) | r | NeuroKit2 | Error (µS) | NeuroKit2 | Its best |")
    print("|---|--:|--:|--:|--:|--:|---|")
    seconds: dict[str, float] = defaultdict(float)
    ours(plant_overlaps(SHAPES["Gamma"]))
    for (name, shape), noise_us in itertools.product(SHAPES.items(), NOISES_US):
        people = [plant_overlaps(shape, noise_us=noise_us, seed=seed) for seed in SEEDS]
        truth = np.concatenate([person.amplitudes_us for person in people])
        own, rivals = [], defaultdict(list)
        for person in people:
            spent, scores = timed(lambda person=person: ours(person))
            own.append(scores)
            seconds["VA Lab"] += spent
            for decomposition in DECOMPOSITIONS:
                with suppress(*BREAKDOWNS):
                    ways = neurokit(person, decomposition)
                    spent, first = timed(ways.__next__)
                    seconds[f"{decomposition}, without finding peaks"] += spent
                    for way, scores in (first, *ways):
                        rivals[f"{decomposition}, {way}"].append(scores)
        theirs = {way: accuracy(truth, s) for way, s in rivals.items() if len(s) == len(people)}
        best = max(theirs, key=lambda way: theirs[way][0])
        r, error = accuracy(truth, own)
        least = min(error for _, error in theirs.values())
        figures = " | ".join(f"{figure:.3f}" for figure in (r, theirs[best][0], error, least))
        print(f"| {name} | {noise_us} | {figures} | {best} |")
    print("\nCPU seconds:", *(f"{name}: {spent:.2f}" for name, spent in seconds.items()), sep="\n")


if __name__ == "__main__":
    main()
