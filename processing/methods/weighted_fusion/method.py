"""Fitting the voters of each fold, and fusing their votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.estimators.fusion import fuse, recall_weights
from processing.estimators.rbf_svm import RbfSvm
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
from processing.features.table import FeatureTable
from processing.methods.reporting import absence_notes, normalisation_notes
from processing.methods.weighted_fusion import FusionSettings, report
from processing.methods.weighted_fusion.voters import (
    PAPER_KINDS,
    Voter,
    fit_voter,
    group_columns,
    is_present,
    wanted_features,
)
from processing.signals import Floats, Ints
from processing.windows import Windows

PUBLISHED_TRAINING_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Panel:
    voters: dict[str, Voter]
    features: dict[str, list[str]]  # each voter's, by key
    weights: Floats  # (voter, class)
    concatenated: Voter | None  # one machine on every voter's features, to compare with


class FusionMethod(Method[FusionSettings, FeatureTable, Panel]):
    stored_types = (Panel, Voter, RbfSvm, Scaler)

    def prepare(self, windows: Windows) -> Prepared[FeatureTable]:
        normalise = (
            "none" if self.protocol is Protocol.AS_PUBLISHED else settled(self.settings.normalise)
        )
        table = extract(windows, wanted_features(self.channels), self.workspace, normalise)
        lacking = [kind.label for kind in PAPER_KINDS if kind not in self.channels.values()]
        notes = absence_notes(lacking, table) + normalisation_notes(normalise)
        return Prepared(table, is_present(table.values), 2 * table.reach_s, notes, table.units)

    def fit(self, data: FeatureTable, fold: Fold) -> Panel:
        fold = capped(fold, self.settings.max_training_windows)
        splits, values = fold.inner(), data.values[fold.train]
        columns = group_columns(data.columns)
        fitted = {
            name: found
            for name, places in columns.items()
            if (found := fit_voter(values[:, places], fold, splits))
        }
        if not fitted:
            raise CannotFit("No signal was recorded during two or more of the classes.")
        voters = {name: voter for name, (voter, _) in fitted.items()}
        features = {name: [data.columns[n].key for n in columns[name]] for name in voters}
        if fold.test_labels is None:
            votes, labels = np.array([held_out for _, held_out in fitted.values()]), fold.labels
        else:
            votes, labels = _votes(voters, features, data, fold.test), fold.test_labels
        together = None
        if len(voters) > 1 and len(fold.test):
            together = fit_voter(data.take(_joined(features), fold.train), fold, splits)
        weights = recall_weights(votes, labels.astype(int), self.settings.recall == "expected")
        return Panel(voters, features, weights, together[0] if together else None)

    def predict(self, model: Panel, data: FeatureTable, rows: Ints) -> Prediction:
        votes = _votes(model.voters, model.features, data, rows)
        # A row whose only signals were absent from training gets a plain guess.
        fused = np.nan_to_num(fuse(votes, model.weights), nan=1 / votes.shape[2])
        sides = {report.alone(name): own for name, own in zip(model.voters, votes, strict=True)}
        if model.concatenated:
            together = model.concatenated.vote(data.take(_joined(model.features), rows))
            equal = fuse(votes, np.ones_like(model.weights))
            sides = {report.EQUAL: equal, report.CONCATENATED: together, **sides}
        return Prediction(
            _decided(fused),
            fused,
            sides={name: _decided(probabilities) for name, probabilities in sides.items()},
            details={
                name: report.Fitted(weights, voter.cost, voter.machine.gamma)
                for (name, voter), weights in zip(model.voters.items(), model.weights, strict=True)
            },
        )

    def report(self, data: FeatureTable, outcomes: Sequence[Outcome]) -> Report:
        return report.findings(data, outcomes, self.settings, self.protocol)

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: FusionSettings
    ) -> list[Split]:
        """Every class trains on the same number of rows: 80% of the smallest class's."""
        classes, counts = np.unique(labels.values[rows], return_counts=True)
        size = max(int(PUBLISHED_TRAINING_SHARE * counts.min()), 1)
        random = np.random.default_rng(settings.seed)
        drawn = [random.choice(rows[labels.values[rows] == each], size, False) for each in classes]
        train = np.sort(np.concatenate(drawn))
        return [Split("Random draw", train, np.setdiff1d(rows, train))]


def _joined(features: dict[str, list[str]]) -> list[str]:
    return [key for keys in features.values() for key in keys]


def _votes(
    voters: dict[str, Voter], features: dict[str, list[str]], table: FeatureTable, rows: Ints
) -> Floats:
    return np.array(
        [voter.vote(table.take(features[name], rows)) for name, voter in voters.items()]
    )


def _decided(probabilities: Floats) -> Floats:
    return np.where(np.isnan(probabilities[:, 0]), np.nan, probabilities.argmax(axis=1))
