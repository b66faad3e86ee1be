"""The three published classifiers' scores, strict beside as-published.

Name methods as arguments to run only those.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import real_study
from benchmarks.specialists import specialists
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSpec
from processing.findings import Table
from processing.methods.running import run
from processing.methods.weighted_fusion.report import CONCATENATED, EQUAL
from processing.study import Study
from processing.workspace import Cache, Workspace

SIMULATED_STUDIES = 10
Scorer = Callable[..., Result]


@cache
def study(name: str) -> Study:
    """`case-eda` is cut down to frightening against boring and relaxed clips."""
    if name != "case-eda":
        return real_study(name)
    merged = {"scary": "scary", "boring": "neutral", "relaxed": "neutral"}
    visits = (
        replace(
            v, trials=tuple(replace(t, condition=merged.get(t.condition, "")) for t in v.trials)
        )
        for v in real_study(name).visits
    )
    return Study(tuple(visits))


def score(
    workspace: Workspace,
    method: str,
    name: str,
    protocol: str = "as-published",
    target: str = "condition",
    **settings: Any,
) -> Result:
    result = run(study(name), RunSpec(method, target, protocol, settings), workspace)
    chosen = ", ".join([name, target, *(f"{key}={value}" for key, value in settings.items())])
    for found in filter(None, (result.summary, result.summary.twin)):
        model, interval = found.scores["model"], found.intervals["model"]["balanced_accuracy"]
        assert model
        assert interval
        rivals = {"constant": found.scores["constant"] or {}, **found.sides}
        others = "; ".join(f"{k} {each['balanced_accuracy']:.1%}" for k, each in rivals.items())
        print(
            f"| {method} | {chosen} | {found.protocol} | {found.windows:,} | {found.participants} "
            f"| {model['accuracy']:.1%} | {interval.mean:.1%} ({interval.low:.1%} to "
            f"{interval.high:.1%}) | {others} |",
            flush=True,
        )
    return result


def personal_kld(scored: Scorer) -> None:
    for name in ("stress-predict", "case-eda"):
        scored(name)
        scored(name, "unseen-people")


def weighted_fusion(scored: Scorer) -> None:
    for name in ("stress-predict", "case-eda"):
        scored(name)
        scored(name, window_s=60)
    scored("stress-predict", "unseen-people", window_s=60, recall="expected")
    print("\n| Simulated emotions | Counted | Expected | Equal | Concatenated | Best signal |")
    print("|--:|--:|--:|--:|--:|--:|")
    for emotions in (3, 5):
        means = np.mean([simulated(seed, emotions) for seed in range(SIMULATED_STUDIES)], axis=0)
        print(f"| {emotions} | {' | '.join(f'{mean:.1%}' for mean in means)} |", flush=True)


def simulated(seed: int, emotions: int) -> list[Any]:
    counted, expected = (
        run(
            specialists(seed, emotions),
            RunSpec("weighted-fusion", "emotion", settings={"groups": 2, "recall": recall}),
        ).summary
        for recall in ("counted", "expected")
    )
    sides = {name: scores["balanced_accuracy"] or 0 for name, scores in counted.sides.items()}
    fused = [counted.headline_score, expected.headline_score]
    return [*fused, sides.pop(EQUAL), sides.pop(CONCATENATED), max(sides.values())]


def ecg_vs_ppg(scored: Scorer) -> None:
    result = scored("case-cardiac", shap_windows=0)
    scored("case-cardiac", step_s=1, shap_windows=0)
    scored("case-cardiac", target="arousal-2", step_s=1, shap_windows=0)
    table = next(each for each in result.sections if each.title == "Agreement").blocks[0]
    assert isinstance(table, Table)
    print(f"\n| {' | '.join(axis.label for axis in table.columns)} |")
    print("|---" * len(table.columns) + "|")
    for row in table.rows:
        print(f"| {' | '.join(f'{c:.2f}' if isinstance(c, float) else str(c) for c in row)} |")


def main() -> None:
    parts = {
        "personal-kld": personal_kld,
        "weighted-fusion": weighted_fusion,
        "ecg-vs-ppg": ecg_vs_ppg,
    }
    with tempfile.TemporaryDirectory() as folder:
        for method in sys.argv[1:] or parts:
            print(
                "\n| Method | Data | Protocol | Windows | People | Accuracy | Balanced accuracy "
                "(95% interval) | Others' balanced accuracy |\n|---|---|---|--:|--:|--:|--:|---|"
            )
            parts[method](partial(score, Workspace(Cache(Path(folder))), method))


if __name__ == "__main__":
    main()
