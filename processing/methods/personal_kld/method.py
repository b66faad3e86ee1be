"""Screening each fold, then training all the folds' networks side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.errors import InputError
from processing.estimators.networks import Examples, Network, train_networks
from processing.estimators.scaler import Scaler
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.evaluation.sampling import capped
from processing.evaluation.splits import Split
from processing.features.extract import extract
from processing.features.settings import settled
from processing.features.table import FeatureTable, channel_label
from processing.methods.personal_kld import MOST_PUBLISHED_WINDOWS, SIGNALS, PersonalKldSettings
from processing.methods.personal_kld.classes import sort_classes
from processing.methods.personal_kld.cohort import FoldGroup, by_class
from processing.methods.personal_kld.report import findings
from processing.methods.personal_kld.screening import negative_class, screen
from processing.methods.reporting import absence_notes, by_person, normalisation_notes
from processing.signals import Ints
from processing.windows import Windows

LEARNING_RATE = 0.01
PUBLISHED_WINDOWS = 100  # the last of each trial
_FOLDS_IN_A_BATCH = 100

Data = tuple[Windows, FeatureTable]
Answers = dict[int, Prediction | CannotFit]  # by the fold's place in the run


@dataclass(frozen=True, eq=False)
class Classifier:
    features: list[str]
    scaling: Scaler
    selected: Ints
    network: Network
    negative_class: int


class PersonalKldMethod(Method[PersonalKldSettings, Data, Classifier]):
    stored_types = (Classifier, Scaler, Network)

    def prepare(self, windows: Windows) -> Prepared[Data]:
        wanted, present = dict.fromkeys(self.channels, "personal-kld"), set(self.channels.values())
        table = extract(windows, wanted, self.workspace, settled(self.settings.normalise))
        notes = absence_notes(
            [n for n, kinds in SIGNALS.items() if present.isdisjoint(kinds)], table
        )
        if not table.columns:
            raise InputError(" ".join([*notes, "Choose a longer window."]))
        signals = ", ".join(map(channel_label, wanted))
        notes.append(f"It reads {len(table.columns)} features, from: {signals}.")
        notes += normalisation_notes(settled(self.settings.normalise))
        usable = np.asarray(np.isfinite(table.values).any(axis=1))
        return Prepared((windows, table), usable, 2 * table.reach_s, notes, table.units)

    def fit(self, data: Data, fold: Fold) -> Classifier:
        _, table = data
        cohort = self._strict_cohort(table, fold)
        [[network]] = self._train(cohort.examples[:1])
        found, keys = cohort.screening, [column.key for column in table.columns]
        return Classifier(
            keys, found.scaling, found.selection.chosen, network, cohort.negative_class
        )

    def predict(self, model: Classifier, data: Data, rows: Ints) -> Prediction:
        _, table = data
        scaled = model.scaling.transform(table.take(model.features, rows))
        found = by_class(model.network.probability(scaled[:, model.selected]), model.negative_class)
        return Prediction(found.argmax(axis=1), found)

    def fold_groups(self, data: Data, folds: Sequence[Fold]) -> list[list[int]]:
        windows, _ = data
        batches = defaultdict[object, list[int]](list)
        published = self.protocol is Protocol.AS_PUBLISHED
        for place, fold in enumerate(folds):
            person = fold.target.name, windows.participant[fold.test[0]]
            batches[person if published else place // _FOLDS_IN_A_BATCH].append(place)
        return list(batches.values())

    def run_folds(self, data: Data, folds: Sequence[Fold]) -> list[Prediction | CannotFit]:
        _, table = data
        batches = [{p: folds[p] for p in places} for places in self.fold_groups(data, folds)]
        run = self._run_published if self.protocol is Protocol.AS_PUBLISHED else self._run_strict
        answers: Answers = {}
        for found in self.in_parallel(
            lambda batch: run(table, batch), batches, "Training networks, batch"
        ):
            answers |= found
        return [answers[place] for place in range(len(folds))]

    def report(self, data: Data, outcomes: Sequence[Outcome]) -> Report:
        return findings(data[1], outcomes, self.settings, self.protocol)

    @staticmethod
    def relabel(
        labels: Labels, windows: Windows, settings: PersonalKldSettings, protocol: Protocol
    ) -> Labels:
        if labels.target.dimensions:
            return labels
        names = labels.target.classes
        sides = sort_classes(names, settings.neutral, settings.negative)
        values = np.full(len(windows), np.nan)
        for number, side in enumerate(sides):
            values[np.isin(labels.values, [names.index(name) for name in side])] = number
        neutral, negative = (" + ".join(side) for side in sides)
        note = f"Negative: {negative}. Neutral: {neutral}."
        if unused := [name for name in names if name not in sides[0] + sides[1]]:
            note += f" Left out: {', '.join(unused)}."
        target = replace(labels.target, classes=(neutral, negative))
        return replace(labels, target=target, values=values, notes=(*labels.notes, note))

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: PersonalKldSettings
    ) -> list[Split]:
        """Within each person, leave one out of the last 100 windows of each trial."""
        splits = []
        for person, own in by_person(windows, rows):
            trials = [own[places] for _, _, places in windows[own].by_trial()]
            # The work grows with the square of a person's windows.
            kept = np.minimum.outer(range(1, PUBLISHED_WINDOWS + 1), list(map(len, trials)))
            totals = kept.sum(axis=1)
            count = max(int((totals <= MOST_PUBLISHED_WINDOWS).sum()), 1)
            last = np.concatenate([trial[-count:] for trial in trials])
            splits += [
                Split(f"{person}, window {n + 1}", np.delete(last, n), last[[n]])
                for n in range(len(last))
            ]
        return splits

    def _train(self, examples: Sequence[Examples]) -> list[list[Network]]:
        epochs, seed = self.settings.epochs, self.settings.seed
        return train_networks(examples, epochs=epochs, learning_rate=LEARNING_RATE, seed=seed)

    def _strict_cohort(self, table: FeatureTable, fold: Fold) -> FoldGroup:
        fold = capped(fold, self.settings.max_training_windows)
        negative = negative_class(fold.target.dimensions)
        coverage = self.settings.outlier_coverage
        screening = screen(table.values[fold.train], fold.labels == negative, coverage)
        return FoldGroup(screening, np.ones((1, len(fold.train)), bool), negative)

    def _run_strict(self, table: FeatureTable, folds: dict[int, Fold]) -> Answers:
        answers: Answers = {}
        cohorts = {}
        for place, fold in folds.items():
            try:
                cohorts[place] = self._strict_cohort(table, fold)
            except CannotFit as reason:
                answers[place] = reason
        trained = iter(self._train([each for c in cohorts.values() for each in c.examples]))
        for place, cohort in cohorts.items():
            networks = [next(trained)[0] for _ in cohort.examples]
            answers[place] = cohort.predict(0, networks, table.values[folds[place].test], False)
        return answers

    def _run_published(self, table: FeatureTable, folds: dict[int, Fold]) -> Answers:
        """One person's folds. Scaling, outliers and selection see all their windows."""
        own = list(folds.values())
        rows = np.concatenate([fold.test for fold in own])
        labels = np.concatenate([fold.test_labels for fold in own])
        negative = negative_class(own[0].target.dimensions)
        try:
            screening = screen(
                table.values[rows], labels == negative, self.settings.outlier_coverage
            )
        except CannotFit as reason:
            return dict.fromkeys(folds, reason)
        cohort = FoldGroup(
            screening, np.array([np.isin(rows, fold.train) for fold in own]), negative
        )
        trained = zip(*self._train(cohort.examples), strict=True)
        return {
            place: cohort.predict(n, networks, table.values[rows[[n]]], screening.outliers[n])
            for n, (place, networks) in enumerate(zip(folds, trained, strict=True))
        }
