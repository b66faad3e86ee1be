"""CASE's audience curves for new people and new clips, and the same on noise for signals."""

import numpy as np

from benchmarks.context_scores import with_drifting_noise
from benchmarks.harness import real_study
from processing.evaluation.settings import RunSpec
from processing.methods.running import run
from processing.simulation import simulate_study

SPEC = RunSpec("context", "arousal", "unseen-people-and-clips", {"more_targets": "valence"})
SIMULATED_STUDIES = 40


def print_simulated(noise_only: bool) -> None:
    studies = (
        simulate_study(8, 8, 30, ("eda",), seed=seed, noise_only=noise_only, baseline_s=20)
        for seed in range(SIMULATED_STUDIES)
    )
    spec = RunSpec(SPEC.method, SPEC.target, SPEC.protocol, {"groups": 2})
    scores = [run(study, spec).summary.audience for study in studies]
    shares = np.array([one.rmse / one.flat_rmse for one in scores])
    print(
        f"{SIMULATED_STUDIES} simulated studies{' of noise' * noise_only}: RMSE is "
        f"{shares.mean():.2f} of the flat line's and lower in {(shares < 1).sum()}; "
        f"{sum(one.beats_flat for one in scores)} are said to beat it; "
        f"coverage {np.mean([one.coverage for one in scores]):.0%}."
    )


def main() -> None:
    case = real_study("case-eda")
    print("| Signals | Rating | r | Within clips | RMSE | Flat line | Coverage | Width |")
    for name, study in (("Skin conductance", case), ("Noise", with_drifting_noise(case))):
        first = run(study, SPEC)
        for summary in (first.summary, *first.summary.others):
            one = summary.audience
            r, rmse = (
                f"{value:.3f} ({ends[0]:.2f} to {ends[1]:.2f})"
                for value, ends in ((one.r, one.r_interval), (one.rmse, one.rmse_interval))
            )
            print(
                f"| {name} | {summary.target} | {r} | {one.r_within:.2f} | {rmse} | "
                f"{one.flat_rmse:.3f} | {one.coverage:.0%} | {one.band_width:.1f} |"
            )
            print(f"  {one.verdict}")
            print("  Viewers:", *(f"{s.viewers}: {s.r:.2f}, {s.rmse:.2f};" for s in one.by_viewers))
    for noise_only in (False, True):
        print_simulated(noise_only)


if __name__ == "__main__":
    main()
