"""Prepares, fits and applies the context model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.estimators.ridge_stack import Blocks, fit_stack
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.outcome import Outcome
from processing.features.axes import is_first_axis
from processing.kinds import Kind
from processing.methods.context import ContextSettings
from processing.methods.context.calibration import Intervals, Probabilities
from processing.methods.context.design import Layout, Member, channel_features, check_size
from processing.methods.context.report import PERIODS, WithoutSignal, findings
from processing.signals import Floats, Ints, Mask
from processing.windows import Windows

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class ContextDesign:
    members: list[Member]
    blocks: Blocks
    layout: Layout


@dataclass(frozen=True, eq=False)
class ContextModel:
    weights: dict[str, Floats]  # by `Member.key`: features by outputs
    intercept: Floats
    calibration: Intervals | Probabilities


class ContextMethod(Method[ContextSettings, ContextDesign, ContextModel]):
    stored_types = (ContextModel, Intervals, Probabilities)

    def prepare(self, windows: Windows) -> Prepared[ContextDesign]:
        context_s = self.settings.context_under(self.protocol)
        layout = Layout.choose(self.settings.window_s, context_s)
        check_size(windows, self.channels, layout)
        names, people = np.unique(windows.participant, return_inverse=True)
        everyone = [np.flatnonzero(people == person) for person in range(len(names))]
        # An accelerometer's axes all give the same curve, of the whole sensor's movement.
        jobs = [
            (rows, channel)
            for channel, kind in self.channels.items()
            if kind is not Kind.ACCELERATION or is_first_axis(channel, self.channels)
            for rows in everyone
        ]

        def measure(job: tuple[Ints, str]) -> tuple[dict[Member, Floats], Mask]:
            rows, channel = job
            kind = self.channels[channel]
            return channel_features(windows[rows], channel, kind, layout, self.workspace)

        matrices: dict[Member, Floats] = {}
        usable = np.zeros(len(windows), bool)
        measured = self.in_parallel(measure, jobs, "Reading signal")
        for (rows, _), (blocks, present) in zip(jobs, measured, strict=True):
            usable[rows] |= present
            for member, block in blocks.items():
                if member not in matrices:
                    matrices[member] = np.zeros((len(windows), block.shape[1]), np.float32)
                matrices[member][rows] = block
        members = sorted(matrices)
        features = Blocks([matrices[member] for member in members], people)
        design = ContextDesign(members, features, layout)
        note = (
            f"The model reads up to {context_s:g} s before and after each window. Each signal is "
            "scaled against the person's own whole recording, without labels."
        )
        return Prepared(design, usable, layout.reach_s, [note])

    def fit(self, data: ContextDesign, fold: Fold) -> ContextModel:
        classes = len(fold.target.classes)
        targets = np.eye(classes)[fold.labels.astype(int)] if classes else fold.labels[:, None]
        stack = fit_stack(data.blocks, fold.train, targets, inner_splits(fold), fold.evidence)
        calibration = (Probabilities if classes else Intervals).fit(stack, fold)
        weights = {m.key: own for m, own in zip(data.members, stack.weights, strict=True)}
        return ContextModel(weights, stack.intercept, calibration)

    def predict(self, model: ContextModel, data: ContextDesign, rows: Ints) -> Prediction:
        offsets_s = data.layout.offsets_s
        shape = (len(rows), len(model.intercept))
        by_channel = {member.channel: np.zeros(shape) for member in data.members}
        by_span = np.zeros((len(offsets_s), *shape))
        for member, matrix in zip(data.members, data.blocks.matrices, strict=True):
            if (weights := model.weights.get(member.key)) is not None and weights.any():
                features = matrix[rows].reshape(len(rows), -1, len(offsets_s)).transpose(2, 0, 1)
                parts = features @ weights.reshape(-1, len(offsets_s), shape[1]).transpose(1, 0, 2)
                by_span += parts
                by_channel[member.channel] += parts.sum(axis=0)
        scores = model.intercept + by_span.sum(axis=0)

        def without(part: Floats) -> Floats:
            return model.calibration.answer(scores - part).values

        withheld = WithoutSignal(
            {channel: without(part) for channel, part in by_channel.items()},
            {
                period: without(by_span[spans].sum(axis=0))
                for period, holds in PERIODS.items()
                if (spans := holds(offsets_s)).any()
            },
        )
        return replace(model.calibration.answer(scores), details=withheld)

    def report(self, data: ContextDesign, outcomes: Sequence[Outcome]) -> Report:
        return findings(outcomes)


def inner_splits(fold: Fold) -> list[tuple[Ints, Ints]]:
    """The engine's or, where purging leaves none, consecutive stretches of the training rows."""
    if splits := fold.inner(INNER_FOLDS):
        return splits
    if len(fold.train) < 2:
        raise CannotFit("There is only one window to learn from.")
    positions = np.arange(len(fold.train))
    stretches = np.array_split(positions, min(INNER_FOLDS, len(positions)))
    return [(np.setdiff1d(positions, stretch), stretch) for stretch in stretches]
