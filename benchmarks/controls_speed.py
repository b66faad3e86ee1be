"""What the controls add to a run's CPU time, with nothing cached."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from benchmarks.designs import REAL
from benchmarks.harness import real_study, timed
from processing.evaluation import length_control, task, verdict
from processing.evaluation.automatic import Automatic
from processing.evaluation.controls.timing import TimingBins
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.settings import RunSpec
from processing.methods.running import run

CONTROLS = (
    (TimingBins, "of"),
    (task, "predict_timing"),
    (verdict, "added_to_schedule"),
    (LabelSpread, "of"),
    (Automatic, "for_split"),
    (length_control, "length_goes_with"),
    (length_control.LengthControl, "result"),
)


@contextmanager
def controls_timed() -> Iterator[list[float]]:
    """Gives a list of the CPU seconds that each call of a control took."""
    spent_s: list[float] = []

    def timing(work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            inner, began = len(spent_s), time.process_time()
            answer = work(*args)
            spent_s[inner:] = [time.process_time() - began]
            return answer

        return call

    with ExitStack() as stack:
        for owner, name in CONTROLS:
            stack.enter_context(patch.object(owner, name, timing(getattr(owner, name))))
        yield spent_s


def main() -> None:
    films, case, stress = (
        REAL["Film lengths"].study(0),
        real_study("case-eda"),
        real_study("stress-predict"),
    )
    for name, study, spec in (
        ("CASE", case, RunSpec("context", "arousal")),
        ("CASE, a second try", case, RunSpec("context", "arousal-2")),
        ("CASE", case, RunSpec("features", "arousal")),
        ("CASE", case, RunSpec("weighted-fusion", "condition")),
        ("CASE", case, RunSpec("personal-kld", "condition")),
        (
            "Stress-Predict",
            stress,
            RunSpec("context", "condition", "", {"window_s": 60, "step_s": 10}),
        ),
        ("Simulated, 12 people", films, RunSpec("context", "condition")),
        ("Simulated, 12 people", films, RunSpec("features", "condition")),
    ):
        run(films, RunSpec(spec.method, "condition"))  # loads the libraries
        with controls_timed() as spent_s:
            total_s, result = timed(lambda: run(study, spec))  # noqa: B023
        added = sum(spent_s) / (total_s - sum(spent_s))
        print(
            f"{name:22}{spec.method:17}{total_s:6.2f} s  +{added:4.0%}  {result.summary.conclusion}"
        )
        print("   ", result.summary.verdict)


if __name__ == "__main__":
    main()
