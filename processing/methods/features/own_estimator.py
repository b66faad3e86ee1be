"""The `features` method with a scikit-learn estimator of the caller's own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor

from processing.errors import InputError
from processing.evaluation.contract import Report
from processing.evaluation.engine import evaluate
from processing.evaluation.folds import Fold
from processing.evaluation.outcome import Outcome
from processing.evaluation.outline import Outline
from processing.evaluation.planning import make_plan
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSpec
from processing.evaluation.targets import Target
from processing.features.table import FeatureTable
from processing.methods.features import Features, FeatureSettings
from processing.methods.features.method import FeaturesMethod
from processing.study import Study
from processing.workspace import Workspace


def run_estimator(
    study: Study,
    estimator: Any,
    target: str = "",
    protocol: str = "",
    settings: Mapping[str, Any] | None = None,
    workspace: Workspace | None = None,
) -> Result:
    """Each fold fits a clone. `settings` are those of `features`, but for `model`."""
    if "model" in (settings or {}):
        raise InputError("The estimator is the model. Leave out the setting “model”.")
    spec = RunSpec(Features.name, target, protocol, settings or {})
    plan = make_plan(OwnEstimator(estimator), spec, Outline.of(study))
    return evaluate(study, plan, workspace or Workspace())


class OwnEstimator(Features):
    def __init__(self, estimator: Any) -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise InputError("Pass an instance of a scikit-learn estimator, such as `Ridge()`.")
        self.estimator, self.title = estimator, type(estimator).__name__

    def conflict(self, settings: FeatureSettings, target: Target) -> str | None:
        if (is_regressor if target.is_continuous else is_classifier)(self.estimator):
            return None
        needed = "regressor" if target.is_continuous else "classifier"
        return f"The target “{target.name}” needs a {needed}, which {self.title} is not."

    def load(self) -> type[FeaturesMethod]:
        given = self.estimator

        class OwnEstimatorMethod(FeaturesMethod):
            def make_estimator(self, fold: Fold, features: int) -> Any:
                unseeded = (
                    name
                    for name, value in given.get_params().items()
                    if name.endswith("random_state") and value is None
                )
                return clone(given).set_params(**dict.fromkeys(unseeded, fold.seed))

            def report(self, data: FeatureTable, outcomes: Sequence[Outcome]) -> Report:
                report = super().report(data, outcomes)
                shown = " ".join(repr(given).split())
                note = f"In place of the setting “model”, it fitted {shown}."
                return replace(report, notes=[note, *report.notes])

        return OwnEstimatorMethod
