"""Which channels form a voter, which features it reads, and its machine."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from processing.estimators.rbf_svm import RbfSvm, Split, fit_rbf_svm
from processing.estimators.scaler import Scaler, medians
from processing.evaluation.folds import Fold
from processing.features.catalogue import sets
from processing.features.table import Column, channel_label
from processing.kinds import Kind
from processing.signals import Floats, Ints, Mask

PAPER_KINDS = (Kind.EEG, Kind.ECG, Kind.RESPIRATION, Kind.EDA)
PAPER_ELECTRODES = ("fp1", "fc5", "t7", "p7", "o1", "fp2", "af4", "f8", "t8", "p4", "po4", "oz")
COSTS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
WIDTHS = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0)  # gamma, times the number of standardised features


def wanted_features(channels: Mapping[str, Kind]) -> dict[str, str]:
    """A feature set for each channel. With most of the paper's electrodes, just those."""
    eeg = {key for key, kind in channels.items() if kind is Kind.EEG}
    named = {key for key in eeg if key.replace(":", " ").split()[-1] in PAPER_ELECTRODES}
    unused = eeg - named if len(named) > len(PAPER_ELECTRODES) / 2 else set()
    return {
        key: "weighted-fusion" if "weighted-fusion" in sets(kind) else "fusion-statistics"
        for key, kind in channels.items()
        if key not in unused
    }


def group_columns(columns: Sequence[Column]) -> dict[str, Ints]:
    """Each voter's columns. Channels of a kind vote together, unless the kind is unknown."""
    voters = defaultdict(list)
    for place, column in enumerate(columns):
        name = channel_label(column.channel) if column.kind is Kind.OTHER else column.kind.label
        voters[name].append(place)
    return {name: np.array(places) for name, places in voters.items()}


def is_present(values: Floats) -> Mask:
    return np.asarray(np.isfinite(values).any(axis=1))


@dataclass(frozen=True, eq=False)
class Voter:
    scaler: Scaler  # in a model of version 1, a scikit-learn pipeline
    machine: RbfSvm
    cost: float

    def vote(self, values: Floats) -> Floats:
        """Class probabilities; NaN for rows that lack the signal."""
        votes = np.full((len(values), self.machine.classes), np.nan)
        if (present := is_present(values)).any():
            votes[present] = self.machine.probabilities(self.scaler.transform(values[present]))
        return votes


def fit_voter(values: Floats, fold: Fold, splits: Sequence[Split]) -> tuple[Voter, Floats] | None:
    """From a row for each of `fold.train`: the voter and its held-out votes on those rows.

    None where the signal is there for fewer than two classes.
    """
    present = is_present(values)
    labels, classes = fold.labels[present].astype(int), len(fold.target.classes)
    if len(np.unique(labels)) < 2:
        return None
    place = np.cumsum(present) - 1
    splits = [(place[train[present[train]]], place[test[present[test]]]) for train, test in splits]
    scaler = Scaler.to_z_scores(values[present], medians(values[present]))
    gammas = [width / values.shape[1] for width in WIDTHS]
    machine, search, held_out = fit_rbf_svm(
        scaler.transform(values[present]), labels, classes, splits, COSTS, gammas
    )
    votes = np.full((len(values), classes), np.nan)
    votes[present] = held_out
    return Voter(scaler, machine, search.cost), votes
