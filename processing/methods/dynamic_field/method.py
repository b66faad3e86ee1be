"""Prepares, fits and applies the dynamic field, beside its rivals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LinearRegression

from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Split
from processing.kinds import Kind
from processing.methods.dynamic_field import FieldSettings
from processing.methods.dynamic_field.drives import Drives, make_drives, standardised
from processing.methods.dynamic_field.fitting import Shape, fit_field
from processing.methods.dynamic_field.model import FieldModel
from processing.methods.dynamic_field.report import findings
from processing.methods.units import shared_units
from processing.signals import Ints
from processing.windows import Windows

LONGEST_S, PERSONAL_LONGEST_S = 300.0, 20.0
LINEAR, NO_INPUT = "Linear regression", "Field with no input"
_UNBOUNDED_MARGIN = 0.25  # of the training range: the output never reaches 0 or 1


class FieldMethod(Method[FieldSettings, Drives, FieldModel]):
    stored_types = (FieldModel, Shape)

    @property
    def longest_s(self) -> float:
        usual_s = PERSONAL_LONGEST_S if self.protocol is Protocol.PERSONAL else LONGEST_S
        return self.settings.longest_time_constant_s or usual_s

    @property
    def reach_s(self) -> float:
        return 2 * self.longest_s

    def prepare(self, windows: Windows) -> Prepared[Drives]:
        drives = make_drives(
            windows, self.settings, self.channels, self.earlier_classes, self.workspace
        )
        notes = ["Each input is scaled against the person's own whole recording, without labels."]
        units = {}
        if not drives.is_scaled:
            notes = ["Inputs are not scaled by the person, so differences between people remain."]
            units = shared_units(
                windows, [key for key, kind in self.channels.items() if kind is Kind.EDA]
            )
        if self.settings.restart:
            notes.append(
                "The field restarts at each onset, which tells it the time within the clip. "
                "Only its lead over the field with no input comes from the body."
            )
        if self.settings.quality == "classifier":
            notes.append(
                "Each person's qualities are the earlier run's out-of-fold predictions. Those of "
                "the people trained on came from classifiers that had seen the person tested."
            )
        return Prepared(drives, drives.usable, self.reach_s, notes, units)

    def fit(self, data: Drives, fold: Fold) -> FieldModel:
        return self._fit(data, fold, len(data.inputs))

    def predict(self, model: FieldModel, data: Drives, rows: Ints) -> Prediction:
        spans = data.spans(rows, model.shape.inputs, model.scaling)
        output = spans.means(model.field(data.qualities))[:, 0]
        return Prediction(model.ratings(output), details=model)

    def run_folds(self, data: Drives, folds: Sequence[Fold]) -> Iterable[Prediction | CannotFit]:
        def run(fold: Fold) -> Prediction:
            training = testing = data
            if self.protocol is Protocol.PERSONAL:
                training, testing = data.apart(fold.train, fold.test, self.reach_s)
            model, deaf = self.fit(training, fold), self._fit(data, fold, inputs=0)
            known, new = (
                standardised(data.window_inputs[r], model.scaling) for r in (fold.train, fold.test)
            )
            linear = LinearRegression().fit(known, fold.labels)
            random, count = np.random.default_rng([fold.seed, *fold.test[:1]]), len(fold.test)
            sides = {
                NO_INPUT: self.predict(deaf, data, fold.test).values,
                LINEAR: linear.predict(new),
                "Random, from the training ratings": random.choice(fold.labels, count),
                "Random, across the scale": model.ratings(random.random(count)),
            }
            return replace(self.predict(model, testing, fold.test), sides=sides)

        return self.in_parallel(run, folds, "Fitting fold")

    def report(self, data: Drives, outcomes: Sequence[Outcome]) -> Report:
        return findings(data, outcomes)

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: FieldSettings
    ) -> list[Split]:
        """Within each person, leave one trial out."""
        splits = []
        trials, people = windows.showing_index[rows], windows.participant[rows]
        for number in np.unique(trials):
            visit, trial = windows.trials[number]
            held_out = trials == number
            name = f"{visit.participant}, {trial.stimulus} at {trial.onset_s:g} s"
            splits.append(
                Split(name, rows[(people == visit.participant) & ~held_out], rows[held_out])
            )
        return splits

    def _fit(self, data: Drives, fold: Fold, inputs: int) -> FieldModel:
        if fold.scale:
            low, high = fold.scale.low, fold.scale.high
        else:
            margin = _UNBOUNDED_MARGIN * np.ptp(fold.labels) or 1.0
            low, high = fold.labels.min() - margin, fold.labels.max() + margin
        shape = Shape(inputs, len(data.qualities), self.settings.restart, self.longest_s)
        targets = (fold.labels - low) / (high - low)
        scaling = data.scaling(fold.train)
        free = fit_field(shape, data.spans(fold.train, inputs, scaling).means, targets)
        return FieldModel(shape, free, list(data.qualities), float(low), float(high), scaling)
