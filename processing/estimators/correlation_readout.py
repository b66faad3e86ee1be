"""CorrNet's last two stages: CCA for each clip, then one broad learning system over all clips."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from processing.estimators.broad_learning import NodeCounts, Nodes, fit_nodes
from processing.estimators.cca import Cca, fit_cca
from processing.estimators.temperature_scaling import fit_sharpness, probabilities
from processing.signals import Floats, Ints, Mask, Texts

FEWEST_FOR_OWN_CCA = 10
_MOST_CALIBRATING = 2000  # windows
_POOLED = ""


@dataclass(frozen=True, eq=False)
class Views:
    """Each instance's description by either modality, and the clip that was playing."""

    first: Floats
    second: Floats
    clips: Texts

    def __getitem__(self, rows: Ints) -> "Views":
        return Views(self.first[rows], self.second[rows], self.clips[rows])


@dataclass(frozen=True)
class ReadoutDesign:
    correlation: Literal["per-stimulus", "pooled", "none"]
    components: int
    cca_ridge: float
    centre: bool
    shape: NodeCounts
    output_ridge: float
    seed: int


@dataclass(frozen=True, eq=False)
class Calibration:
    """Which outputs are to be probabilities, and the splits of the training rows that tune them."""

    tasks: Sequence[Ints]  # each one's columns
    splits: Mask  # splits, by training and held out, by rows


@dataclass(frozen=True, eq=False)
class Head:
    ccas: dict[str, Cca]
    nodes: Nodes
    weights: Floats
    offsets: Floats
    sharpness: Sequence[tuple[Ints, float]] = ()  # with the columns of each calibrated task

    def predict(self, views: Views) -> Floats:
        outputs = self.nodes.predict(_features(self.ccas, views), self.weights) + self.offsets
        for columns, factor in self.sharpness:
            outputs[:, columns] = probabilities(outputs[:, columns], factor)
        return outputs


@dataclass(frozen=True, eq=False)
class Readout:
    """Each clip's CCA has axes of its own, so a new clip cannot borrow another's classifier.

    Clips that training did not cover go through one pooled CCA, with a classifier of its own.
    """

    by_clip: Head | None
    general: Head | None

    def is_known(self, clips: Texts) -> Mask:
        return np.isin(clips, list(self.by_clip.ccas) if self.by_clip else [])

    def predict(self, views: Views) -> Floats:
        known = self.is_known(views.clips)
        parts = [
            (rows, head.predict(views[rows]))
            for head, mask in ((self.by_clip, known), (self.general, ~known))
            if head and len(rows := np.flatnonzero(mask))
        ]
        rows, outputs = (np.concatenate(column) for column in zip(*parts, strict=True))
        return outputs[np.argsort(rows)]


def fit_readout(
    views: Views,
    wanted: Floats,
    design: ReadoutDesign,
    calibration: Calibration,
    serve: Collection[str] | None = None,
    fitted_ccas: dict[str, Cca] | None = None,
) -> Readout:
    """`wanted` may hold many tasks' columns. Only the heads that `serve` needs are fitted."""
    clips, counts = np.unique(views.clips, return_counts=True)
    per_stimulus = design.correlation == "per-stimulus"
    known = clips[counts >= FEWEST_FOR_OWN_CCA].tolist() if per_stimulus else []

    def head(keys: list[str], rows: Ints) -> Head:
        ccas = (
            {key: fitted_ccas[key] for key in keys}
            if fitted_ccas
            else _fit_ccas(views, keys, design)
        )
        own = replace(calibration, splits=calibration.splits[..., rows])
        return _fit_head(ccas, _features(ccas, views)[rows], wanted[rows], design, own)

    by_clip = general = None
    if known and (serve is None or not set(known).isdisjoint(serve)):
        by_clip = head(known, np.flatnonzero(np.isin(views.clips, known)))
    if serve is None or not set(known).issuperset(serve):
        general = head([] if design.correlation == "none" else [_POOLED], np.arange(len(wanted)))
    return Readout(by_clip, general)


def _fit_head(
    ccas: dict[str, Cca],
    features: Floats,
    wanted: Floats,
    design: ReadoutDesign,
    calibration: Calibration,
) -> Head:
    nodes = fit_nodes(features, design.shape.for_instances(len(wanted)), design.seed)
    offsets = wanted.mean(axis=0)
    splits = calibration.splits[np.all(calibration.splits.any(axis=2), axis=1)]
    subsets = np.vstack([np.ones(len(wanted), bool), splits[:, 0]])
    weights, *without = nodes.solve(features, wanted - offsets, design.output_ridge, subsets)
    if not without:  # nothing can be held out, so the outputs stay shares
        return Head(ccas, nodes, weights, offsets)
    step = 1 + len(wanted) // _MOST_CALIBRATING
    held_out = [np.flatnonzero(rows)[::step] for rows in splits[:, 1]]
    scores = offsets + np.concatenate(
        [nodes.predict(features[rows], own) for rows, own in zip(held_out, without, strict=True)]
    )
    truth = wanted[np.concatenate(held_out)]
    sharpness = [(own, fit_sharpness(scores[:, own], truth[:, own])) for own in calibration.tasks]
    return Head(ccas, nodes, weights, offsets, sharpness)


def fit_all_ccas(views: Views, design: ReadoutDesign) -> dict[str, Cca]:
    """Every CCA that a readout could ask for, for fitting them once on everyone."""
    clips = np.unique(views.clips).tolist()
    keys = {"per-stimulus": [_POOLED, *clips], "pooled": [_POOLED], "none": []}
    return _fit_ccas(views, keys[design.correlation], design)


def _fit_ccas(views: Views, keys: list[str], design: ReadoutDesign) -> dict[str, Cca]:
    def fit(rows: Ints | slice) -> Cca:
        first, second = views.first[rows], views.second[rows]
        return fit_cca(first, second, design.components, design.cca_ridge, design.centre)

    return {key: fit(_rows(views, key)) for key in keys}


def _features(ccas: dict[str, Cca], views: Views) -> Floats:
    if not ccas:
        return np.hstack([views.first, views.second])
    width = 2 * next(iter(ccas.values())).first.shape[1]
    features = np.zeros((len(views.clips), width), np.float32)
    for key, cca in ccas.items():
        rows = _rows(views, key)
        features[rows] = cca.transform(views.first[rows], views.second[rows])
    return features


def _rows(views: Views, key: str) -> Ints | slice:
    return slice(None) if key == _POOLED else np.flatnonzero(views.clips == key)
