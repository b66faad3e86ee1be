"""The paper's whole experiment as plain data: the runs to queue on a study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.evaluation.targets import Target
from processing.methods.corrnet.figures import TASKS
from processing.methods.corrnet.settings import CorrNetSettings
from processing.methods.deep import NETWORK_TITLES
from processing.methods.running import plan_run

INDEPENDENT, DEPENDENT, CORRNET = "Subject-independent", "Subject-dependent", "CorrNet"
LENGTHS_S = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
RATES_HZ = (1.0, 5.0, 10.0, 25.0, 50.0, 100.0)

_AS_IN_THE_PAPER = {"corrnet": {"correlation": "per-stimulus"}}
_CLASSIC = {"SVM": "svm", "kNN": "knn", "Random forest": "forest", "Naive Bayes": "naive-bayes"}
_ABLATIONS: dict[str, dict[str, Any]] = {
    "BLS": {"autoencoder": False, "correlation": "none"},
    "Auto-encoders + BLS": {"correlation": "none"},
    "CCA + BLS": {"autoencoder": False},
    "Auto-encoders + CCA + BLS": {},
    "Auto-encoders + one CCA for all clips + BLS": {"correlation": "pooled"},
}


class ExperimentPart(StrEnum):
    RESULTS = "Results"
    ABLATION = "Ablation"
    RIVALS = "Rivals"
    LENGTH = "Instance length (s)"
    RATE = "Sampling rate (Hz)"


@dataclass(frozen=True)
class ExperimentStep:
    part: ExperimentPart
    row: str | float  # its name in the part's table, or its place on the part's curve
    spec: RunSpec

    @property
    def name(self) -> str:
        """Unique, and the same on every study."""
        return f"{self.part}: {self.row if isinstance(self.row, str) else f'{self.row:g}'}"


@dataclass(frozen=True)
class Experiment:
    steps: Sequence[
        ExperimentStep
    ]  # in the order to queue them: later ones reuse cached auto-encoders
    left_out: Mapping[str, str]  # by name, why the study does not allow a step
    seconds: float  # a rough time on one core


def plan_experiment(outline: Outline, settings: Mapping[str, Any] | None = None) -> Experiment:
    """`settings` are those that every method has, such as `channels`, `stimuli` or `seed`."""
    bounded = {name for name, scale in outline.dimensions.items() if scale}
    tasks = [task for task in TASKS if bounded.issuperset(Target.parse(task).dimensions)]
    if not tasks:
        raise InputError(
            "The CorrNet experiment needs valence or arousal ratings on a bounded scale. "
            "Add ratings, or state their scale."
        )
    steps, left_out, seconds = [], {}, 0.0
    for step in _steps(tasks, settings or {}):
        try:
            seconds += plan_run(step.spec, outline).seconds
            steps.append(step)
        except InputError as reason:
            left_out[step.name] = str(reason)
    if not steps:
        raise InputError(next(iter(left_out.values())))
    return Experiment(steps, left_out, seconds)


def all_steps() -> list[ExperimentStep]:
    return list(_steps(TASKS, {}))


def _steps(tasks: Sequence[str], common: Mapping[str, Any]) -> Iterator[ExperimentStep]:
    levels = [task for task in tasks if task != "quadrant"]
    binary = [task for task in tasks if task.endswith("-2")]

    def spec(
        method: str, targets: Sequence[str], protocol: str = "unseen-people", **own: Any
    ) -> RunSpec:
        settings = {"normalise": "trial", **_AS_IN_THE_PAPER.get(method, {}), **own, **common}
        return RunSpec(method, targets[0], protocol, settings | {"more_targets": targets[1:]})

    yield ExperimentStep(
        ExperimentPart.RESULTS, INDEPENDENT, spec("corrnet", tasks, "as-published")
    )
    within: dict[str, Any] = {
        "published_split": "subject-dependent",
        "personal_split": "block",
        "personal_folds": 10,
    }
    yield ExperimentStep(
        ExperimentPart.RESULTS, DEPENDENT, spec("corrnet", tasks, "as-published", **within)
    )
    for row, stages in _ABLATIONS.items():
        yield ExperimentStep(ExperimentPart.ABLATION, row, spec("corrnet", binary, **stages))

    yield ExperimentStep(ExperimentPart.RIVALS, CORRNET, spec("corrnet", levels, groups=5))
    for network, row in NETWORK_TITLES.items():
        yield ExperimentStep(
            ExperimentPart.RIVALS, row, spec("deep", levels, groups=5, network=network)
        )
    for row, model in _CLASSIC.items():
        classic: dict[str, Any] = {"model": model, "features": ["corrnet-statistics"]}
        yield ExperimentStep(
            ExperimentPart.RIVALS, row, spec("features", levels, groups=5, **classic)
        )

    for length_s in LENGTHS_S:
        swept = _affordable(window_s=length_s)
        yield ExperimentStep(
            ExperimentPart.LENGTH, length_s, spec("corrnet", binary, groups=5, **swept)
        )
    for rate_hz in RATES_HZ:
        swept = _affordable(rate_hz=rate_hz, downsample="drop")
        yield ExperimentStep(
            ExperimentPart.RATE, rate_hz, spec("corrnet", binary, groups=5, **swept)
        )


def _affordable(**swept: Any) -> dict[str, Any]:
    """Instances longer than the paper's train on as many samples, in as many steps."""
    usual = CorrNetSettings.parse({})
    factor = max(CorrNetSettings.parse(swept).length // usual.length, 1)
    return swept | {
        "max_training_windows": usual.max_training_windows // factor,
        "batch_size": usual.batch_size // factor,
    }
