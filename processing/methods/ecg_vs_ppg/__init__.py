"""Dair et al.: the same heart measures from ECG and pulse, and what each tells of affect."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from processing.evaluation.contract import Description, Workload
from processing.evaluation.outline import Outline
from processing.evaluation.sampling import TrainingCap
from processing.evaluation.settings import RunSettings, WindowLength
from processing.evaluation.targets import CLASS_TARGETS, Target
from processing.features.catalogue import choose
from processing.features.settings import RunNormalisation
from processing.kinds import Kind
from processing.settings import Names

CLASSIFIERS = {
    "logistic": "Logistic regression",
    "perceptron": "Perceptron",
    "forest": "Random forest",
    "extra-trees": "Extra trees",
    "adaboost": "AdaBoost",
    "tree": "Decision tree",
    "lda": "LDA",
    "qda": "QDA",
    "knn": "Nearest neighbours",
    "linear-svm": "Linear SVM",
    "rbf-svm": "RBF SVM",
}


class EcgVsPpgSettings(RunSettings):
    window_s: WindowLength = 10.0
    normalise: RunNormalisation = "auto"
    classifiers: Names = Field(
        (),
        title="Classifiers",
        description=f"Compare only these, of: {', '.join(CLASSIFIERS)}. Empty: all.",
        json_schema_extra={"advanced": True},
    )
    max_training_windows: TrainingCap = 2_000
    shap_windows: int = Field(
        150,
        ge=0,
        le=5_000,
        title="Windows to explain",
        description="SHAP values are found for a seeded sample of this many test windows.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("classifiers")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not set(names) <= set(CLASSIFIERS):
            raise ValueError(f"choose from {', '.join(CLASSIFIERS)}")
        return names

    @field_validator("window_s")
    @classmethod
    def _holds_enough_beats(cls, window_s: float | None) -> float | None:
        if window_s is not None and window_s < 10:
            raise ValueError("heart rate variability needs a window of at least 10 s")
        return window_s

    def default_groups(self) -> int:
        return 5


class EcgVsPpg(Description[EcgVsPpgSettings]):
    name = "ecg-vs-ppg"
    title = "ECG against pulse"
    purpose = "Can a wristband replace electrodes?"
    summary = (
        "Can the wristband replace the chest electrodes? Compares the same heart measures from "
        "both, finds where they part, and shows what the pulse costs in accuracy."
    )
    settings = EcgVsPpgSettings
    implementation = "processing.methods.ecg_vs_ppg.method:EcgVsPpgMethod"
    paper = (
        "Dair, Dockray and O'Reilly (2023), Inter and Intra Signal Variance in Feature Extraction "
        "and Classification of Affective State, doi:10.1007/978-3-031-26438-2_1"
    )
    published_difference = (
        "The paper holds out a fifth of the windows at random, so a test window's neighbours, "
        "from the same person and clip, are in training."
    )
    default_target = "condition"
    targets = CLASS_TARGETS
    kinds = (Kind.ECG, Kind.PPG)

    def account(self, settings: EcgVsPpgSettings, target: Target) -> str:
        measures = ", ".join(feature.label for feature in choose(Kind.ECG, [self.name]))
        return f"Each heart signal gave the same measures: {measures}."

    def reads(self, settings: EcgVsPpgSettings, channels: Mapping[str, Kind]) -> Mapping[str, Kind]:
        first = {kind: key for key, kind in reversed(list(channels.items()))}
        return {first[kind]: kind for kind in self.kinds if kind in first}

    def defaults(self, outline: Outline) -> Mapping[str, Any]:
        return {}  # heart rate variability has no shorter window

    def seconds(self, workload: Workload, settings: EcgVsPpgSettings) -> float:
        rows = min(workload.training_windows, settings.max_training_windows)
        each_signal = 5e-5 * workload.recorded_s + workload.folds * (0.15 + 4e-4 * rows)
        return 5 + min(workload.channels, 2) * (each_signal + 0.02 * settings.shap_windows)


DESCRIPTION = EcgVsPpg()
