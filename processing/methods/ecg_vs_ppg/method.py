"""A classifier for each signal in each fold. The ECG's is the model, and the pulse's its rival."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from processing.estimators.scaler import Scaler
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.evaluation.sampling import capped
from processing.evaluation.splits import Split, shuffled_splits
from processing.evaluation.targets import TargetKind
from processing.features.settings import settled
from processing.features.table import channel_label
from processing.methods.ecg_vs_ppg import CLASSIFIERS, EcgVsPpgSettings
from processing.methods.ecg_vs_ppg.classifiers import Winner, choose
from processing.methods.ecg_vs_ppg.measures import ECG, ECG_ALIKE, PULSE, Measures, measure
from processing.methods.ecg_vs_ppg.report import findings
from processing.methods.reporting import normalisation_notes
from processing.signals import Floats, Ints
from processing.windows import Windows


class EcgVsPpgMethod(Method[EcgVsPpgSettings, Measures, dict[str, Winner]]):
    stored_types = (Winner, Scaler)

    def prepare(self, windows: Windows) -> Prepared[Measures]:
        normalise = (
            "none" if self.protocol is Protocol.AS_PUBLISHED else settled(self.settings.normalise)
        )
        data = measure(windows, self.channels, self.workspace, normalise)
        note = (
            f"The model's scores are from {channel_label(data.channels[ECG])}; those from "
            f"{channel_label(data.channels[PULSE])} stand beside them, where both have beats."
            if data.is_paired
            else f"This run has no {'pulse' if ECG in data.raw else 'ECG'}, so the parts that "
            "compare the two signals are left out."
        )
        notes = [note, *normalisation_notes(normalise)]
        return Prepared(data, data.usable, 2 * data.reach_s, notes)

    def fit(self, data: Measures, fold: Fold) -> dict[str, Winner]:
        """The pulse learns only where both have beats, or their absence would tell it the state."""
        fold = capped(fold, self.settings.max_training_windows)
        names, first = self.settings.classifiers or tuple(CLASSIFIERS), next(iter(data.inputs))
        model = {first: self._choose(names, data.inputs[first], fold)}
        kept = data.shared[fold.train]
        alike = replace(fold, train=fold.train[kept], labels=fold.labels[kept])
        if data.is_paired and len(np.unique(alike.labels)) > 1:
            with suppress(CannotFit):
                rivals = {PULSE: self._choose(names, data.inputs[PULSE], alike)}
                if (data.usable & ~data.shared).any():
                    rivals[ECG_ALIKE] = (
                        model[ECG] if kept.all() else self._choose(names, data.inputs[ECG], alike)
                    )
                model |= rivals
        return model

    def _choose(self, names: Sequence[str], values: Floats, fold: Fold) -> Winner:
        published = self.protocol is Protocol.AS_PUBLISHED
        metric = "accuracy" if published else "balanced_accuracy"
        return choose(names, values[fold.train], fold, fold.inner(5 if published else 3), metric)

    def predict(self, model: dict[str, Winner], data: Measures, rows: Ints) -> Prediction:
        inputs = {**data.inputs, ECG_ALIKE: next(iter(data.inputs.values()))}
        found = {
            signal: winner.probabilities(winner.scaler.transform(inputs[signal][rows]))
            for signal, winner in model.items()
        }
        first, *others = found
        shared = data.shared[rows]
        return Prediction(
            found[first].argmax(axis=1),
            found[first],
            sides={name: np.where(shared, found[name].argmax(axis=1), np.nan) for name in others},
            details={signal: (model[signal], found[signal]) for signal in found},
        )

    def report(self, data: Measures, outcomes: Sequence[Outcome]) -> Report:
        return findings(data, outcomes, self.settings, self.protocol, self.workspace.progress)

    @staticmethod
    def relabel(
        labels: Labels, windows: Windows, settings: EcgVsPpgSettings, protocol: Protocol
    ) -> Labels:
        """In the paper, a rating that lies exactly on a cut is of the lower class."""
        if protocol is not Protocol.AS_PUBLISHED or labels.ratings is None:
            return labels
        above = labels.ratings > labels.cuts
        quadrant = labels.target.kind is TargetKind.QUADRANT
        classes = above @ np.array([2, 1]) if quadrant else above.sum(axis=1)
        return replace(labels, values=np.where(np.isnan(labels.values), np.nan, classes))

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: EcgVsPpgSettings
    ) -> list[Split]:
        return shuffled_splits(rows, 5, settings.seed, "Hold-out")[:1]
