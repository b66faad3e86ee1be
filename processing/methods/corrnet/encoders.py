"""Training the two auto-encoders, and choosing whom each pair may learn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.estimators.autoencoder import AutoEncoder, Encoder
from processing.estimators.epochs import Schedule, train
from processing.evaluation.folds import Fold
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Splitter, group_people
from processing.methods.corrnet.settings import CorrNetSettings
from processing.methods.instances.cutting import Instances
from processing.methods.instances.scaling import within
from processing.methods.instances.training import sample_sides
from processing.signals import Floats, Ints
from processing.workspace import Arrays, Workspace

_FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class TrainedEncoder:
    encoder: Encoder
    losses: Floats


def encoder_pools(
    instances: Instances, folds: Sequence[Fold], protocol: Protocol, settings: CorrNetSettings
) -> list[tuple[Ints, list[int]]]:
    """Rows to train a pair of auto-encoders on, each with the places of the folds that it serves.

    Under the strict protocols a pair sees nobody it is tested on, nor any clip that is held out.
    """
    windows, usable = instances.windows, np.flatnonzero(instances.usable)
    if protocol is Protocol.AS_PUBLISHED or (instances.is_scaled and not settings.autoencoder):
        return [(usable, list(range(len(folds))))]
    people, clips = windows.participant, windows.stimulus
    groups = [set(g) for g in group_people(people[usable], settings.encoder_groups, settings.seed)]
    pools: dict[bytes, tuple[Ints, list[int]]] = {}
    for place, fold in enumerate(folds):
        tested = set(people[fold.test].tolist())
        held_out = next((group for group in groups if tested <= group), tested)
        rows = usable[~np.isin(people[usable], list(held_out))]
        if protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS:
            rows = rows[np.isin(clips[rows], np.unique(clips[fold.train]))]
        if not len(rows):  # a study of one person
            rows = np.unique(fold.train)
        pools.setdefault(rows.tobytes(), (rows, []))[1].append(place)
    return list(pools.values())


def train_encoders(
    instances: Instances,
    modalities: Sequence[slice],
    pool: Ints,
    ranges: Floats | None,
    protocol: Protocol,
    settings: CorrNetSettings,
    workspace: Workspace,
) -> list[TrainedEncoder]:
    splits = Splitter(instances.windows, protocol, settings.seed).inner(pool, 5)
    sides = (splits[0].train, splits[0].test) if splits else (pool, pool)
    training, validation = (
        within(instances.values[rows], ranges)
        for rows in sample_sides(sides, settings.max_training_windows, settings.seed)
    )
    return [
        _train(
            np.ascontiguousarray(training[..., columns]),
            np.ascontiguousarray(validation[..., columns]),
            settings,
            workspace.part(number / 2, (number + 1) / 2),
            f"Auto-encoder {number + 1}",
        )
        for number, columns in enumerate(modalities)
    ]


def _train(
    training: Floats, validation: Floats, settings: CorrNetSettings, workspace: Workspace, name: str
) -> TrainedEncoder:
    sizes = settings.length, training.shape[2], settings.latent, settings.kernel
    schedule = Schedule(settings.max_epochs, settings.batch_size, settings.seed)

    def compute() -> Arrays:
        examples = (training, training), (validation, validation)
        network = AutoEncoder(*sizes, settings.seed)
        trained = train(network, *examples, schedule, workspace.progress, name)
        return {**vars(Encoder(*trained.weights)), "losses": trained.losses}

    digests = [hashlib.sha256(sample.data).hexdigest() for sample in (training, validation)]
    key = ("auto-encoder", _FORMAT_VERSION, sizes, schedule, digests)
    arrays = dict(workspace.cache.arrays(key, compute))
    losses = arrays.pop("losses")
    return TrainedEncoder(Encoder(**arrays), losses)
