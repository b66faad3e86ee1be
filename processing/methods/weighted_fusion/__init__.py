"""Wei et al.: a support vector machine for each signal, fused by how well each knows each class."""

from typing import Literal

from pydantic import Field

from processing.evaluation.contract import Description, Workload
from processing.evaluation.sampling import TrainingCap
from processing.evaluation.settings import RunSettings, WindowLength
from processing.evaluation.targets import CLASS_TARGETS
from processing.features.settings import RunNormalisation


class FusionSettings(RunSettings):
    window_s: WindowLength = None
    normalise: RunNormalisation = "auto"
    recall: Literal["counted", "expected"] = Field(
        "counted",
        title="Fusion weights",
        description="Counted: the share of a class that a signal recognises, as in the paper. "
        "Expected: the mean probability that it gives the class, which is steadier.",
        json_schema_extra={"labels": {"counted": "Counted recall", "expected": "Expected recall"}},
    )
    max_training_windows: TrainingCap = 800

    def default_groups(self) -> int:
        return 0 if self.window_s is None else 5


class WeightedFusion(Description[FusionSettings]):
    name = "weighted-fusion"
    title = "Weighted decision fusion"
    purpose = "Which signal knows which emotion"
    summary = (
        "Each signal votes through its own support vector machine, and a vote for a class counts "
        "by how well that signal recognises it. Shows which signal knows which emotion."
    )
    settings = FusionSettings
    implementation = "processing.methods.weighted_fusion.method:FusionMethod"
    paper = (
        "Wei, Jia, Feng and Chen (2018), Emotion Recognition Based on Weighted Fusion Strategy of "
        "Multichannel Physiological Signals, Computational Intelligence and Neuroscience"
    )
    published_difference = (
        "The paper draws its training trials at random, so the same people are on both sides, "
        "and it takes the fusion weights from the test results."
    )
    default_target = "quadrant"
    targets = CLASS_TARGETS

    def seconds(self, workload: Workload, settings: FusionSettings) -> float:
        rows = min(workload.training_windows, settings.max_training_windows)
        searches = (1 if workload.published else workload.folds) * (workload.channels + 1)
        return (
            3 + 5e-5 * workload.channels * workload.recorded_s + searches * (0.01 + 8e-7 * rows**2)
        )


DESCRIPTION = WeightedFusion()
