"""Fitting the `features` method: limit, scale, fill, select, then the chosen model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from processing.errors import InputError
from processing.estimators.scaler import Scaler, varies
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.outcome import Outcome
from processing.evaluation.sampling import capped
from processing.features.extract import extract
from processing.features.settings import settled
from processing.features.table import FeatureTable
from processing.methods.features import FeatureSettings
from processing.methods.features.models import make_model
from processing.methods.reporting import absence_notes, cap_notes, normalisation_notes, titled
from processing.selection.choose import choose_features, selection_section
from processing.signals import Floats, Ints
from processing.windows import Windows

_LIMIT_SD = 5.0  # an artefact counts for no more


@dataclass(frozen=True, eq=False)
class FeatureModel:
    keys: list[str]  # the columns that it reads
    centre: Floats
    spread: Floats
    estimator: Any
    stakes: Floats  # one for each class
    limits: tuple[float, float]  # of a predicted rating


class FeaturesMethod(Method[FeatureSettings, FeatureTable, FeatureModel]):
    stored_types = (FeatureModel,)

    def prepare(self, windows: Windows) -> Prepared[FeatureTable]:
        wanted = dict.fromkeys(self.channels, self.settings.features)
        table = extract(
            windows, wanted, self.workspace, settled(self.settings.normalise), self.settings
        )
        if not table.columns:
            raise InputError(
                f"These channels and windows give none of: {', '.join(self.settings.features)}. "
                "Choose other features, or a longer window."
            )
        notes = [*normalisation_notes(settled(self.settings.normalise)), *absence_notes((), table)]
        present = np.array(list(table.has_signal.values()))
        usable = np.logical_and(present.any(axis=0), np.isfinite(table.values).any(axis=1))
        if partial := np.count_nonzero(usable & ~present.all(axis=0)):
            notes.append(
                f"{partial:,} windows lack one of the channels; the training mean stands in for it."
            )
        return Prepared(table, usable, 2 * table.reach_s, notes, table.units)

    def fit(self, data: FeatureTable, fold: Fold) -> FeatureModel:
        fold = capped(fold, self.settings.training_cap or len(fold.train))
        x = data.values[fold.train]
        varied = np.flatnonzero(varies(x))
        if not len(varied):
            raise CannotFit("No feature varies among the training windows.")
        x = x.take(varied, axis=1)
        scaler = replace(Scaler.to_z_scores(x), limit=_LIMIT_SD)
        x = scaler.transform(x)
        chosen = choose_features(x, fold.labels, self.settings, fold.inner)
        estimator = self.make_estimator(fold, len(chosen))
        return FeatureModel(
            [data.columns[column].key for column in varied[chosen]],
            scaler.centre[chosen],
            scaler.spread[chosen],
            estimator.fit(x.take(chosen, axis=1), fold.labels),
            fold.stakes,
            (float(fold.labels.min()), float(fold.labels.max())),
        )

    def make_estimator(self, fold: Fold, features: int) -> Any:
        return make_model(self.settings.model, fold, features)

    def predict(self, model: FeatureModel, data: FeatureTable, rows: Ints) -> Prediction:
        known = data.units
        if absent := [key for key in model.keys if key not in known]:
            raise InputError(
                f"The model reads {absent[0]}, which these recordings or trials cannot give. "
                "Train a model without it."
            )
        scaler = Scaler(model.centre, model.centre, model.spread, _LIMIT_SD)
        x = scaler.transform(data.take(model.keys, rows))
        if not hasattr(model.estimator, "predict_proba"):
            return Prediction(model.estimator.predict(x).clip(*model.limits), details=model.keys)
        probabilities = np.zeros((len(rows), len(model.stakes)))
        probabilities[:, model.estimator.classes_] = model.estimator.predict_proba(x)
        chosen = (probabilities * model.stakes).argmax(axis=1)
        return Prediction(chosen, probabilities, details=model.keys)

    def report(self, data: FeatureTable, outcomes: Sequence[Outcome]) -> Report:
        labels = {column.key: column.label for column in data.columns}
        sections = [
            selection_section(
                [[labels[key] for key in answer.details] for _, answer in outcome.folds],
                titled("Chosen features", outcome, outcomes),
            )
            for outcome in outcomes
            if self.settings.selection != "none"
        ]
        cap = self.settings.training_cap
        notes = cap_notes(outcomes, cap) if cap else []
        return Report(sections, notes=notes, figures={"Features": len(labels)})
