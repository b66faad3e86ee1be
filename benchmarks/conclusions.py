"""How often a run concludes `body` on simulated designs with no effect, and with one.

`python -m benchmarks.conclusions --seeds 20 --methods features context`
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from typing import Any

from benchmarks.designs import NULL, REAL, SHAM_LABELS, Design
from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.evaluation.summary import Summary
from processing.methods.running import run

_NETWORK = {"rate_hz": 4, "max_epochs": 3, "max_training_windows": 512}
# Each method's targets, and settings that make the slow ones small.
METHODS: dict[str, tuple[tuple[str, ...], dict[str, Any]]] = {
    "features": (("condition", "arousal"), {}),
    "context": (("condition", "arousal"), {}),
    "weighted-fusion": (("condition",), {}),
    "personal-kld": (("condition",), {}),
    "dynamic-field": (("arousal",), {"groups": 3}),
    "ecg-vs-ppg": (("condition",), {"classifiers": "lda,knn", "shap_windows": 0}),
    "corrnet": (
        ("arousal-2", "condition"),
        _NETWORK | {"autoencoder": False, "enhancement_nodes": 50},
    ),
    "deep": (("condition",), _NETWORK | {"width": 8, "groups": 3, "max_epochs": 8}),
}


def summaries(design: Design, method: str, seeds: Iterable[int]) -> list[Summary]:
    """One for each seed and target, or none where the method cannot run on the design."""
    (target, *more), settings = METHODS[method]
    found = []
    for seed in seeds:
        chosen = settings | {"more_targets": more, "seed": seed}
        spec = RunSpec(method, target, design.protocol or "unseen-people", chosen)
        try:
            summary = run(design.study(seed, heart=method == "ecg-vs-ppg"), spec).summary
        except InputError:
            continue
        found += [summary, *summary.others]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--only", choices=["null", "real"])
    parser.add_argument("--designs", default="", help="only those with this in their name")
    asked = parser.parse_args()
    seeds = range(asked.first_seed, asked.first_seed + asked.seeds)
    for kind, designs in (("null", NULL | SHAM_LABELS), ("real", REAL)):
        if asked.only not in (None, kind):
            continue
        print(f"\n| Design ({kind}) | {' | '.join(asked.methods)} | Above chance | Body |")
        print("|---" * (len(asked.methods) + 3) + "|")
        for name, design in designs.items():
            if asked.designs not in name:
                continue
            cells, total = [], Counter[str]()
            for method in asked.methods:
                found = summaries(design, method, seeds)
                body = sum(each.conclusion == "body" for each in found)
                total.update(
                    all=len(found), body=body, above=sum(s.beats["constant"] for s in found)
                )
                cells.append(f"{body}/{len(found)}")
            cells += [f"{total[part]}/{total['all']}" for part in ("above", "body")]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
