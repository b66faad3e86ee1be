"""CorrNet over folds. Targets share all but the last solve, and folds share auto-encoders."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from processing.errors import InputError
from processing.estimators.autoencoder import Encoder
from processing.estimators.broad_learning import NodeCounts, Nodes
from processing.estimators.cca import Cca
from processing.estimators.correlation_readout import (
    Calibration,
    Head,
    Readout,
    ReadoutDesign,
    Views,
    fit_all_ccas,
    fit_readout,
)
from processing.evaluation.contract import Method, Prepared, Report
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Split, Splitter, shuffled_splits
from processing.methods.corrnet.encoders import TrainedEncoder, encoder_pools, train_encoders
from processing.methods.corrnet.modalities import group_channels
from processing.methods.corrnet.report import FoldDetails, corrnet_report
from processing.methods.corrnet.settings import CorrNetSettings
from processing.methods.instances.cutting import Instances, prepare_instances
from processing.methods.instances.overfitting import training_sample, training_score
from processing.methods.instances.scaling import within
from processing.methods.instances.streams import Stream
from processing.methods.instances.training import (
    Coding,
    splits_across_people,
    too_few,
)
from processing.signals import Floats, Ints
from processing.windows import Windows
from processing.workspace import Workspace

_PUBLISHED_FOLDS = 10
_MOST_RAW_SAMPLES = 4000  # CCA on more takes minutes for each clip
_CALIBRATION_SPLITS = 5
_TRAINING_SHARE = 0.5  # of the progress bar
_TIMED_INSTANCES = 5


@dataclass(frozen=True, eq=False)
class CorrNetModel:
    encoders: list[Encoder]  # none when they are switched off
    readout: Readout
    coding: Coding
    ranges: Floats | None = None


class CorrNetMethod(Method[CorrNetSettings, Instances, CorrNetModel]):
    stored_types = (CorrNetModel, Encoder, Readout, Head, Cca, Nodes, Coding)
    groups_in_turn = True

    def prepare(self, windows: Windows) -> Prepared[Instances]:
        raw_samples = self.settings.length * max(map(len, self._modalities))
        if not self.settings.autoencoder and raw_samples > _MOST_RAW_SAMPLES:
            raise InputError(
                f"Without auto-encoders a modality may hold {_MOST_RAW_SAMPLES:,} samples an "
                f"instance, but one holds {raw_samples:,}. Use fewer channels or a lower "
                "sampling rate."
            )
        first, second = self._modalities
        prepared = prepare_instances(self, windows, [*first, *second])
        for streams, columns in zip(self._modalities, self._columns, strict=True):
            if prepared.usable.any() and not prepared.data.varies[columns].any():
                raise InputError(
                    f"One modality ({', '.join(map(str, streams))}) is flat in every trial, so "
                    "there is nothing to correlate. Leave it out of the channels, or regroup them."
                )
        return prepared

    def fit(self, data: Instances, fold: Fold) -> CorrNetModel:
        if problem := too_few(fold):
            raise problem
        ranges = data.ranges(pool := np.unique(fold.train))
        trained = self._train(data, pool, ranges, self.workspace)
        encoders, coding = [each.encoder for each in trained], Coding.of(fold)
        views = self._views(encoders, ranges, data, fold.train)
        calibration = self._calibration(data, fold, [coding])
        readout = fit_readout(views, coding.encode(fold.labels), self._design, calibration)
        return CorrNetModel(encoders, readout, coding, ranges)

    def predict(self, model: CorrNetModel, data: Instances, rows: Ints) -> Prediction:
        views = self._views(model.encoders, model.ranges, data, rows)
        return model.coding.decode(model.readout.predict(views))

    def run_folds(self, data: Instances, folds: Sequence[Fold]) -> list[Prediction | CannotFit]:
        answers: dict[Fold, Prediction | CannotFit] = {}
        same_split = defaultdict(list)
        for fold in folds:
            if problem := too_few(fold):
                answers[fold] = problem
            else:
                same_split[fold.train.tobytes(), fold.test.tobytes()].append(fold)
        batches = list(same_split.values())
        pools = encoder_pools(data, [batch[0] for batch in batches], self.protocol, self.settings)
        for number, (pool, places) in enumerate(pools):
            workspace = self.workspace.part(number / len(pools), (number + 1) / len(pools))
            ranges = data.ranges(pool)
            trained = self._train(data, pool, ranges, workspace.part(0, _TRAINING_SHARE))
            views = self._views([each.encoder for each in trained], ranges, data, slice(None))
            published = self.protocol is Protocol.AS_PUBLISHED
            ccas = fit_all_ccas(views[pool], self._design) if published else None
            for answered in replace(self, workspace=workspace.part(_TRAINING_SHARE, 1)).in_parallel(
                partial(self._answer, data, trained, ranges, views, ccas),
                [batches[place] for place in places],
                "Fitting CCA and the classifier, fold",
            ):
                answers.update(answered)
        return [answers[fold] for fold in folds]

    def fold_groups(self, data: Instances, folds: Sequence[Fold]) -> list[list[int]]:
        return [places for _, places in encoder_pools(data, folds, self.protocol, self.settings)]

    def report(self, data: Instances, outcomes: Sequence[Outcome]) -> Report:
        return corrnet_report(self.settings, self._modalities, outcomes)

    @staticmethod
    def published_splits(
        labels: Labels, windows: Windows, rows: Ints, settings: CorrNetSettings
    ) -> list[Split]:
        if settings.published_split == "subject-independent":
            return splits_across_people(windows, rows, settings)
        people = windows.participant[rows]
        return [
            split
            for person in np.unique(people)
            for split in shuffled_splits(
                rows[people == person], _PUBLISHED_FOLDS, settings.seed, f"{person}, fold"
            )
        ]

    def _answer(
        self,
        data: Instances,
        trained: list[TrainedEncoder],
        ranges: Floats | None,
        views: Views,
        ccas: dict[str, Cca] | None,
        folds: list[Fold],
    ) -> dict[Fold, Prediction]:
        """Every target of one split, and the clip as one more, from a single solve."""
        training, test = views[folds[0].train], views[folds[0].test]
        clips, clip_codes = np.unique(training.clips, return_inverse=True)
        codings = [Coding.of(fold) for fold in folds]
        wanted = [coding.encode(fold.labels) for coding, fold in zip(codings, folds, strict=True)]
        wanted.append(np.eye(len(clips))[clip_codes])
        calibration = self._calibration(data, folds[0], codings)
        readout = fit_readout(
            training, np.hstack(wanted), self._design, calibration, set(test.clips), ccas
        )
        borders = np.cumsum([columns.shape[1] for columns in wanted[:-1]])
        *outputs, clip_scores = np.hsplit(readout.predict(test), borders)

        # Only the heads that the test clips need were fitted.
        places = training_sample(folds[0])
        places = places[readout.is_known(training.clips[places]) | (readout.general is not None)]
        learned = np.hsplit(readout.predict(training[places]), borders)

        def seconds_for(row: Ints) -> float:
            began = time.perf_counter()
            readout.predict(self._views([each.encoder for each in trained], ranges, data, row))
            return time.perf_counter() - began

        details = FoldDetails(
            losses=[each.losses for each in trained],
            clip_seen=np.isin(test.clips, clips),
            clip_read=clips[clip_scores.argmax(axis=1)],
            own_cca=readout.is_known(test.clips),
            seconds_per_instance=min(map(seconds_for, folds[0].test[:_TIMED_INSTANCES, None])),
        )
        answers = {}
        for fold, coding, output, own in zip(folds, codings, outputs, learned[:-1], strict=True):
            score = training_score(fold, data.windows, places, coding.decode(own))
            answers[fold] = replace(
                coding.decode(output), details=replace(details, training_score=score)
            )
        return answers

    def _calibration(self, data: Instances, fold: Fold, codings: list[Coding]) -> Calibration:
        """Its splits read no label, so that all targets share them."""
        firsts = np.cumsum([0, *(coding.classes or 1 for coding in codings[:-1])])
        tasks = [
            first + c.seen.astype(int)
            for first, c in zip(firsts, codings, strict=True)
            if c.classes
        ]
        settings, protocol = self.settings, self.protocol
        if protocol is Protocol.AS_PUBLISHED and settings.published_split == "subject-independent":
            protocol = Protocol.UNSEEN_PEOPLE
        splitter = Splitter.for_settings(data.windows, protocol, settings, groups=0)
        splits = splitter.inner(fold.train, _CALIBRATION_SPLITS)
        sides = [[np.isin(fold.train, rows) for rows in (s.train, s.test)] for s in splits]
        return Calibration(tasks, np.array(sides, bool).reshape(-1, 2, len(fold.train)))

    def _train(
        self, data: Instances, pool: Ints, ranges: Floats | None, workspace: Workspace
    ) -> list[TrainedEncoder]:
        if not self.settings.autoencoder:
            return []
        settings = self.settings
        return train_encoders(data, self._columns, pool, ranges, self.protocol, settings, workspace)

    def _views(
        self, encoders: list[Encoder], ranges: Floats | None, data: Instances, rows: Ints | slice
    ) -> Views:
        values = within(data.values[rows], ranges)
        parts = [values[..., columns] for columns in self._columns]
        first, second = (
            [encoder.encode(part) for encoder, part in zip(encoders, parts, strict=True)]
            if encoders
            else [part.reshape(len(part), -1) for part in parts]
        )
        return Views(first, second, data.windows.stimulus[rows])

    @cached_property
    def _modalities(self) -> tuple[list[Stream], list[Stream]]:
        settings = self.settings
        return group_channels(
            self.channels,
            settings.first_modality,
            settings.second_modality,
            settings.reads_saccades,
        )

    @property
    def _columns(self) -> tuple[slice, slice]:
        border = len(self._modalities[0])
        return slice(None, border), slice(border, None)

    @property
    def _design(self) -> ReadoutDesign:
        s = self.settings
        shape = NodeCounts(s.feature_groups, s.nodes_per_group, s.enhancement_nodes, s.shrinkage)
        correlation = "per-stimulus" if s.correlation == "auto" else s.correlation
        return ReadoutDesign(
            correlation, s.cca_components, s.cca_ridge, s.centre, shape, s.output_ridge, s.seed
        )
