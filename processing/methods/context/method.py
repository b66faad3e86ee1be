"""Prepares, fits and applies the context model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.estimators.ridge_stack import Blocks, fit_class_stack, fit_stack
from processing.estimators.scaler import Scaler, medians
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.features.axes import is_first_axis
from processing.kinds import Kind
from processing.methods.context import ContextSettings
from processing.methods.context.audience import AudienceModel
from processing.methods.context.calibration import Intervals, Probabilities, tempered
from processing.methods.context.design import Layout, Member, channel_features, check_size
from processing.methods.context.report import PERIODS, WithoutSignal, findings
from processing.signals import Floats, Ints, Mask
from processing.windows import Windows

INNER_FOLDS = 5
_LIMIT_SD = 5.0
_SCORED_WINDOWS, _SCORED_A_TRIAL, _SCORED_A_CLASS = 8000, 4, 200  # at least


@dataclass(frozen=True, eq=False)
class ContextDesign:
    members: list[Member]
    blocks: Blocks
    layout: Layout
    people: Ints


@dataclass(frozen=True, eq=False)
class ContextModel:
    weights: dict[str, Floats]  # by `Member.key`: features by outputs
    intercept: Floats
    calibration: Intervals | Probabilities
    scalers: dict[str, Scaler] | None = None  # by `Member.key`, for curves in their own units
    audience: AudienceModel | None = None


class ContextMethod(Method[ContextSettings, ContextDesign, ContextModel]):
    stored_types = (ContextModel, Intervals, Probabilities, Scaler, AudienceModel)

    def prepare(self, windows: Windows) -> Prepared[ContextDesign]:
        context_s = self.settings.context_under(self.protocol)
        layout = Layout.choose(self.settings.window_s, context_s, self.settings.normalise != "none")
        check_size(windows, self.channels, layout)
        names, people = np.unique(windows.participant, return_inverse=True)
        if not layout.by_person:
            for channel in self.channels:
                windows.study.check_unit(channel, names.tolist())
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
                    matrices[member] = layout.blank(len(windows), block.shape[1])
                matrices[member][rows] = block
        members = sorted(matrices)
        features = Blocks([matrices[member] for member in members], people, layout.unit)
        design = ContextDesign(members, features, layout, people)
        note = f"The model reads up to {context_s:g} s before and after each window. " + (
            "Each signal is scaled against the person's own whole recording, without labels."
            if layout.by_person
            else "Signals are not scaled by the person, so differences between people remain."
        )
        units = {} if layout.by_person else _units(windows, self.channels)
        return Prepared(design, usable, layout.reach_s, [note], units)

    def fit(self, data: ContextDesign, fold: Fold) -> ContextModel:
        classes = len(fold.target.classes)
        blocks, scalers = data.blocks, None
        if not data.layout.by_person:
            pairs = list(zip(data.members, blocks.matrices, strict=True))
            scalers = {member.key: _scaler(matrix[fold.train]) for member, matrix in pairs}
            blocks = Blocks([scalers[m.key].transform(matrix) for m, matrix in pairs], data.people)
        trials = fold.evidence
        splits = _with_sampled_tests(inner_splits(fold), fold, trials)
        if classes:
            stack = fit_class_stack(blocks, fold.train, fold.labels, classes, splits, trials)
        else:
            stack = fit_stack(blocks, fold.train, fold.labels[:, None], splits, trials)
            stack = tempered(stack, fold)
        calibration = (Probabilities if classes else Intervals).fit(stack, fold)
        weights = {m.key: own for m, own in zip(data.members, stack.weights, strict=True)}
        for_new_clips = not classes and self.protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS
        audience = AudienceModel.fit(blocks, list(weights), fold) if for_new_clips else None
        return ContextModel(weights, stack.intercept, calibration, scalers, audience)

    def predict(self, model: ContextModel, data: ContextDesign, rows: Ints) -> Prediction:
        offsets_s = data.layout.offsets_s
        shape = (len(rows), len(model.intercept))
        by_channel = {member.channel: np.zeros(shape) for member in data.members}
        by_span = np.zeros((len(offsets_s), *shape))

        def read(block: int, member: Member) -> Floats:
            own = data.blocks.read(block, rows)
            return model.scalers[member.key].transform(own) if model.scalers else own

        known = [pair for pair in enumerate(data.members) if pair[1].key in model.weights]
        for block, member in known:
            if (weights := model.weights[member.key]).any():
                own = read(block, member)
                features = own.reshape(len(rows), -1, len(offsets_s)).transpose(2, 0, 1)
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
        every = ((member.key, read(block, member)) for block, member in known)
        audience = model.audience.answer(every, len(rows)) if model.audience else None
        return replace(model.calibration.answer(scores), details=withheld, audience=audience)

    def report(self, data: ContextDesign, outcomes: Sequence[Outcome]) -> Report:
        return findings(outcomes)


def _scaler(training: Floats) -> Scaler:
    return replace(Scaler.to_z_scores(training, medians(training)), limit=_LIMIT_SD)


def _units(windows: Windows, channels: Iterable[str]) -> dict[str, str]:
    visits, study = [visit for visit, _ in windows.by_visit()], windows.study
    return {key: p.unit for key in channels for v in visits for p in study.pieces(v, key)}


def inner_splits(fold: Fold) -> list[tuple[Ints, Ints]]:
    """The engine's or, where purging leaves none, consecutive stretches of the training rows."""
    if splits := fold.inner(INNER_FOLDS):
        return splits
    if len(fold.train) < 2:
        raise CannotFit("There is only one window to learn from.")
    positions = np.arange(len(fold.train))
    stretches = np.array_split(positions, min(INNER_FOLDS, len(positions)))
    return [(np.setdiff1d(positions, stretch), stretch) for stretch in stretches]


def _with_sampled_tests(
    splits: list[tuple[Ints, Ints]], fold: Fold, trials: int
) -> list[tuple[Ints, Ints]]:
    """A trial's windows repeat each other, so a sample serves to blend and to calibrate.

    It keeps each class's share, since an answer is judged against that share.
    """
    count, wanted = len(fold.train), max(_SCORED_WINDOWS, _SCORED_A_TRIAL * trials)
    if fold.target.classes:
        shares = fold.class_shares
        wanted = max(wanted, round(_SCORED_A_CLASS / shares[shares > 0].min()))
    if wanted >= count:
        return splits
    shuffled = np.random.default_rng(fold.seed).permutation(count)
    by_label = shuffled[np.argsort(fold.labels[shuffled], kind="stable")]
    kept = np.zeros(count, bool)
    kept[by_label[np.arange(wanted) * count // wanted]] = True
    return [(train, test[kept[test]]) for train, test in splits]
