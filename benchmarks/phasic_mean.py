"""The phasic part of simulated skin conductance against the truth, beside cvxEDA's."""

import warnings
from collections.abc import Iterator

import neurokit2 as nk
import numpy as np

from processing.cleaning.filters import resample, sample_like
from processing.cleaning.gaps import with_values
from processing.features.clean import clean
from processing.signals import Floats, Signal
from processing.simulation import simulate
from processing.simulation.overlaps import SHAPES, Shape, plant_overlaps
from processing.simulation.shapes import at

SEEDS = range(500, 504)
WINDOW_S = 10
MORE_SHAPES: dict[str, Shape] = {
    "Log-normal": lambda t: np.exp(-(np.log(t / 2.5 + 1e-9) ** 2)),
    "Decays of 2 and 8 s": lambda t: np.exp(-t / 2) + 0.4 * np.exp(-t / 8) - 1.4 * np.exp(-t / 0.8),
    "Power-law tail": lambda t: t**2 / (1 + (t / 2) ** 4),
}


def recordings() -> Iterator[tuple[str, list[tuple[Signal, Floats]]]]:
    """Each with its true tonic level."""
    for name, shape in (SHAPES | MORE_SHAPES).items():
        planted = [
            plant_overlaps(shape, gaps_s, events, noise_us, seed=seed)
            for gaps_s, events in (((3, 6), 90), ((6, 20), 40), ((20, 40), 20))
            for noise_us in (0.005, 0.03)
            for seed in SEEDS
        ]
        yield name, [(each.signal, each.tonic_us) for each in planted]
    slow = [(each.signal, each.tonic_us) for each in planted]
    made, rng = simulate(12, 8, channels=["eda"], seed=SEEDS[0]), np.random.default_rng(0)
    signals = {visit.participant: visit.signals[0] for visit in made.study.visits}
    demo = [(one, at(one.times_s, made.truth[code].tonic_us)) for code, one in signals.items()]
    yield "The demo", demo
    yield "Its responses alone", [(with_values(s, s.values - t + 6), 0 * t + 6) for s, t in demo]
    for name, some, noise_us in (("Its level alone", demo, 0.002), ("Drift alone", slow, 0.01)):
        yield name, [(with_values(s, rng.normal(t, noise_us)), t) for s, t in some]


def cvxeda(signal: Signal) -> Signal:
    slow = resample(signal, 4)
    return with_values(slow, nk.eda_phasic(slow.values, 4, "cvxeda")["EDA_Phasic"].to_numpy())


def window_means(signal: Signal, tonic_us: Floats) -> Floats:
    """Rows for the truth, VA Lab and cvxEDA."""
    found = (sample_like(one, signal) for one in (clean(signal).curves["phasic"], cvxeda(signal)))
    curves, size = np.array([signal.values - tonic_us, *found]), round(WINDOW_S * signal.rate_hz)
    return curves[:, : curves.shape[1] // size * size].reshape(3, -1, size).mean(axis=2)


def main() -> None:
    warnings.simplefilter("ignore")
    print(
        "| Simulated, µS | True mean | VA Lab | cvxEDA | RMSE | cvxEDA |\n|---" + "|--:" * 5 + "|"
    )
    for name, some in recordings():
        means = np.hstack([window_means(*each) for each in some])
        errors = np.sqrt(np.mean((means[1:] - means[0]) ** 2, axis=1))
        print(f"| {name} |", *(f"{abs(x):.3f} |" for x in (*means.mean(axis=1), *errors)))


if __name__ == "__main__":
    main()
