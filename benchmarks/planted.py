"""Responses, breaths and rhythms planted in simulated signals, recovered beside NeuroKit2."""

import warnings
from collections.abc import Callable, Iterator

import neurokit2 as nk
import numpy as np

from processing.cleaning.gaps import with_values, within
from processing.features.clean import clean
from processing.kinds import Kind
from processing.signals import Floats, Signal
from processing.simulation import simulate
from processing.simulation.body import RESPONSE_RISE_S, Truth

TOLERANCE_S = 1.0
Finder = Callable[[Signal], Floats]


def noisy(sd: float) -> Callable[[Signal], Signal]:
    rng = np.random.default_rng(0)
    return lambda signal: with_values(signal, rng.normal(signal.values, sd))


def jolted(signal: Signal) -> Signal:
    return with_values(signal, signal.values + 80 * within(signal, [(30, 32)]))


def neurokit_responses(signal: Signal) -> Floats:
    return nk.eda_process(signal.values, int(signal.rate_hz))[1]["SCR_Peaks"] / signal.rate_hz


def neurokit_breaths(signal: Signal) -> Floats:
    cleaned = nk.rsp_clean(signal.values, int(signal.rate_hz))
    return nk.rsp_findpeaks(cleaned, int(signal.rate_hz))["RSP_Peaks"] / signal.rate_hz


def errors(recordings: list[tuple[Signal, Floats]], find: Finder) -> str:
    missed = false = 0
    for signal, planted_s in recordings:
        try:
            found_s = find(signal)
        except ValueError:
            return "raises an error"
        near = np.abs(found_s[:, None] - planted_s) < TOLERANCE_S
        matched = int(near.any(axis=0).sum())
        missed, false = missed + len(planted_s) - matched, false + len(found_s) - matched
    return f"{missed} + {false}"


def rows(
    marks: str, channel: str, planted: Callable[[Truth], Floats], rival: Finder, noise_sd: float
) -> Iterator[str]:
    for label, rate_hz, spoil in (
        ("100 Hz", 100, noisy(0)),
        ("4 Hz", 4, noisy(0)),
        (f"100 Hz, noise of SD {noise_sd}", 100, noisy(noise_sd)),
        ("100 Hz, one large artefact", 100, jolted),
    ):
        simulation = simulate(10, 8, channels=[channel], rate_hz=rate_hz, seed=100)
        recordings = [
            (spoil(visit.signals[0]), planted(simulation.truth[visit.participant]))
            for visit in simulation.study.visits
        ]
        ours = errors(recordings, lambda signal: clean(signal).marks[marks].times_s)
        count = sum(len(planted_s) for _, planted_s in recordings)
        yield f"| {marks.capitalize()}, {label} | {count} | {ours} | {errors(recordings, rival)} |"


def rhythm_rows() -> Iterator[str]:
    times_s = np.arange(256 * 120) / 256
    for band, hz in (("delta", 2.5), ("theta", 6), ("alpha", 10), ("beta", 20), ("gamma", 37)):
        tone = Signal("Cz", Kind.EEG, "µV", 256, 20 * np.sin(2 * np.pi * hz * times_s))
        power = np.mean(clean(noisy(2)(tone)).curves[band].values ** 2)
        yield f"| {band.capitalize()}, {hz} Hz | 200 | {power:.0f} |"


def main() -> None:
    warnings.filterwarnings("ignore", module="neurokit2")
    print("| Simulated | Planted | VA Lab, missed + false | NeuroKit2 |\n|---|---|---|---|")
    for row in (
        *rows(
            "responses",
            "eda",
            lambda truth: truth.response_onsets_s + RESPONSE_RISE_S,
            neurokit_responses,
            0.03,
        ),
        *rows("breaths", "respiration", lambda truth: truth.breaths_s, neurokit_breaths, 2),
    ):
        print(row)
    print("\n| Simulated rhythm | Planted power (µV²) | Recovered |\n|---|---|---|")
    print(*rhythm_rows(), sep="\n")


if __name__ == "__main__":
    main()
