"""Windowed features of every channel, and a choice of scikit-learn model."""

from typing import Literal

from pydantic import Field, field_validator

from processing.evaluation.contract import Description, Workload
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target
from processing.features.catalogue import check_names
from processing.features.settings import CleaningSettings, RunNormalisation
from processing.selection.settings import SelectionSettings
from processing.settings import Names

ModelName = Literal["linear", "svm", "knn", "forest", "extra-trees", "boosting", "naive-bayes"]

_DEFAULT_CAPS = {"svm": 4_000, "forest": 20_000, "extra-trees": 20_000, "knn": 50_000}
_SECONDS_A_WINDOW = {"svm": 5e-4, "forest": 2e-4, "extra-trees": 6e-5, "boosting": 3e-5}
_MODEL_WORDS = {  # for classes, and for a rating if that differs
    "linear": ("penalised logistic regression", "ridge regression"),
    "svm": ("a support vector machine with a radial kernel",),
    "knn": ("nearest neighbours",),
    "forest": ("a random forest",),
    "extra-trees": ("extremely randomised trees",),
    "boosting": ("histogram-based gradient boosting",),
    "naive-bayes": ("Gaussian naive Bayes",),
}


class FeatureSettings(CleaningSettings, SelectionSettings, RunSettings):
    model: ModelName = Field(
        "linear",
        title="Model",
        description="Linear is ridge or logistic regression, and the quickest. The SVM holds "
        "people out in five groups unless you choose otherwise.",
    )
    features: Names = Field(
        ("statistics",),
        min_length=1,
        title="Features",
        description="Features or sets from the feature reference. Statistics: of each channel and "
        "its first and second differences. Standard: each signal's physiological features.",
    )
    normalise: RunNormalisation = "auto"
    max_training_windows: int | None = Field(
        None,
        ge=10,
        title="Most training windows",
        description="A fold with more trains on a random sample. Empty: 4,000 for the SVM, 20,000 "
        "for forests, 50,000 for kNN, and no limit for the rest.",
        json_schema_extra={"advanced": True},
    )

    @field_validator("features")
    @classmethod
    def _known_features(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        check_names(names)
        return names

    @property
    def training_cap(self) -> int | None:
        return self.max_training_windows or _DEFAULT_CAPS.get(self.model)

    def default_groups(self) -> int:
        return 5 if self.model == "svm" else 0


class Features(Description[FeatureSettings]):
    name = "features"
    title = "Windowed features"
    purpose = "Standard models on standard features"
    summary = (
        "Statistics or physiological features of each window, with a standard model: linear, SVM, "
        "nearest neighbours, forests, boosting or naive Bayes."
    )
    settings = FeatureSettings
    implementation = "processing.methods.features.method:FeaturesMethod"
    reads_feature_table = True
    selection = "processing.methods.features.selecting:select_features"

    def account(self, settings: FeatureSettings, target: Target) -> str:
        model = _MODEL_WORDS[settings.model][-1 if target.is_continuous else 0]
        return f"Each window's features were standardised on the training fold, for {model}."

    def conflict(self, settings: FeatureSettings, target: Target) -> str | None:
        if settings.model == "naive-bayes" and target.is_continuous:
            return (
                "Naive Bayes predicts classes only. Choose a target with classes, or another model."
            )
        return None

    def seconds(self, workload: Workload, settings: FeatureSettings) -> float:
        trained = min(workload.training_windows, settings.training_cap or workload.training_windows)
        each = _SECONDS_A_WINDOW.get(settings.model, 0) * workload.channels**0.5
        return super().seconds(workload, settings) + workload.folds * trained * each


DESCRIPTION = Features()
