"""One network for each fold and target, stopped early on people held out of its training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from processing.estimators import keras_adapter
from processing.estimators.epochs import Schedule, train
from processing.estimators.sequence_networks import SequenceNetwork
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.splits import Split
from processing.findings import Block, Section
from processing.methods.deep import NETWORK_TITLES, DeepSettings
from processing.methods.instances.cutting import Instances, prepare_instances
from processing.methods.instances.overfitting import (
    training_against_test,
    training_sample,
    training_score,
)
from processing.methods.instances.scaling import within
from processing.methods.instances.streams import Stream, streams_of
from processing.methods.instances.training import (
    Coding,
    loss_chart,
    sample_sides,
    splits_across_people,
    too_few,
)
from processing.signals import Floats, Ints
from processing.windows import Windows


@dataclass(frozen=True, eq=False)
class DeepModel:
    weights: list[Floats]
    losses: Floats
    coding: Coding
    ranges: Floats | None = None


class DeepMethod(Method[DeepSettings, Instances, DeepModel]):
    stored_types = (DeepModel, Coding)
    groups_in_turn = True

    def prepare(self, windows: Windows) -> Prepared[Instances]:
        return prepare_instances(self, windows, self._streams)

    def fit(self, data: Instances, fold: Fold) -> DeepModel:
        if problem := too_few(fold):
            raise problem
        coding, everything = Coding.of(fold), np.arange(len(fold.train))
        sides = next(iter(fold.inner()), (everything, everything))
        ranges = data.ranges(fold.train)
        training, validation = (
            (within(data.values[fold.train[places]], ranges), coding.encode(fold.labels[places]))
            for places in sample_sides(
                sides, self.settings.max_training_windows, self.settings.seed
            )
        )
        learner, name = (
            keras_adapter.untrained(self._network(coding), self._schedule),
            fold.target.label,
        )
        trained = train(
            learner, training, validation, self._schedule, self.workspace.progress, name
        )
        return DeepModel(trained.weights, trained.losses, coding, ranges)

    def predict(self, model: DeepModel, data: Instances, rows: Ints) -> Prediction:
        network, inputs = self._network(model.coding), within(data.values[rows], model.ranges)
        outputs = keras_adapter.predict(network, model.weights, inputs, self._schedule)
        return model.coding.decode(softmax(outputs, 1) if model.coding.classes else outputs)

    def run_folds(self, data: Instances, folds: Sequence[Fold]) -> Iterator[Prediction | CannotFit]:
        """In turn, because they share one compiled network. TensorFlow spends the threads."""
        for number, fold in enumerate(folds):
            part = self.workspace.part(number / len(folds), (number + 1) / len(folds))
            yield too_few(fold) or replace(self, workspace=part)._answer(data, fold)

    def _answer(self, data: Instances, fold: Fold) -> Prediction:
        """Its details are the losses and the training score."""
        model, places = self.fit(data, fold), training_sample(fold)
        learned = self.predict(model, data, fold.train[places])
        details = model.losses, training_score(fold, data.windows, places, learned)
        return replace(self.predict(model, data, fold.test), details=details)

    def report(self, data: Instances, outcomes: Sequence[Outcome]) -> Report:
        settings = self.settings
        charts: list[Block] = [
            loss_chart(
                outcome.target.label,
                "Cross-entropy" if outcome.target.classes else "Squared error, in variances",
                [prediction.details[0] for _, prediction in outcome.folds],
            )
            for outcome in outcomes
        ]
        note = (
            f"Each network ({NETWORK_TITLES[settings.network]}) trained for at most "
            f"{settings.max_epochs} epochs on at most {settings.max_training_windows:,} windows."
        )
        fit, figures = training_against_test(outcomes, lambda answer: answer.details[1])
        return Report(
            [Section(title="Training", blocks=[*charts, fit])], notes=[note], figures=figures
        )

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: DeepSettings
    ) -> list[Split]:
        return splits_across_people(windows, rows, settings)

    def _network(self, coding: Coding) -> SequenceNetwork:
        return SequenceNetwork(
            self.settings.network,
            self.settings.length,
            len(self._streams),
            self.settings.width,
            outputs=coding.classes or 1,
            loss="cross_entropy" if coding.classes else "squared_error",
        )

    @property
    def _streams(self) -> list[Stream]:
        return streams_of(self.channels, self.settings.reads_saccades)

    @property
    def _schedule(self) -> Schedule:
        settings = self.settings
        return Schedule(settings.max_epochs, settings.batch_size, settings.seed)
