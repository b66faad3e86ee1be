"""Predictors with no sensor, fitted on the same folds as the model. `timing` is a control."""

from collections.abc import Sequence

import numpy as np

from processing.evaluation.labels import Labels
from processing.evaluation.splits import Split
from processing.schedule import codes
from processing.signals import Floats, Ints
from processing.windows import Windows

BASELINES = {
    "constant": "Constant",
    "clip": "Clip",
    "clip_time": "Clip and moment",
    "timing": "Order and time",
}
_MIN_SEEN_SHARE = 0.5
_UNSEEN = {
    "clip": "The clips tested are not in the training data, so there is nothing to look up.",
    "clip_time": "The moments tested are not in the training data, so there is nothing to look up.",
}


def predict_baselines(
    windows: Windows, labels: Labels, splits: Sequence[Split]
) -> tuple[dict[str, Floats], dict[str, str]]:
    """The predictions of those with a meaning, and why the others have none.

    Where one has not seen a clip or moment, or its classes tie, the coarser one before it decides.
    """
    clip = codes(windows.stimulus)
    keys = {"constant": 0 * clip, "clip": clip, "clip_time": codes(clip, windows.clip_time_s)}
    predicted = {name: np.full(len(windows), np.nan) for name in keys}
    seen = dict.fromkeys(keys, 0)
    classes = len(labels.target.classes)
    for split in splits:
        truth = labels.values[split.train]
        answer = np.zeros((len(split.test), classes or 1))
        for name, key in keys.items():
            asked, place = np.unique(key[split.test], return_inverse=True)
            sums, counts = (part[place] for part in _tally(asked, key[split.train], truth, classes))
            seen[name] += int(np.count_nonzero(counts))
            if classes:
                # Under one window's worth of the coarser answer: enough to break ties, no more.
                answer = sums + answer / (answer.sum(axis=1, keepdims=True) + 1)
            else:
                answer = np.where(counts, sums / counts.clip(min=1), answer)
            predicted[name][split.test] = answer.argmax(axis=1) if classes else answer[:, 0]

    tested = sum(len(split.test) for split in splits)
    meaningless = {n: why for n, why in _UNSEEN.items() if seen[n] < _MIN_SEEN_SHARE * tested}
    if not labels.target.dimensions and _defines(clip, labels.values):
        why = f"The stimulus defines the {labels.target.name}, so knowing it is knowing the answer."
        meaningless = dict.fromkeys(_UNSEEN, why)
    return {name: each for name, each in predicted.items() if name not in meaningless}, meaningless


def _tally(asked: Ints, keys: Ints, truth: Floats, classes: int) -> tuple[np.ndarray, Ints]:
    """For each key asked about: its class counts or its sum of ratings, and its windows."""
    lookup = np.full(max(asked[-1], keys.max()) + 1, len(asked))
    lookup[asked] = np.arange(len(asked))
    place, size = lookup[keys], len(asked) + 1
    if classes:
        sums = np.bincount(place * classes + truth.astype(int), minlength=size * classes)
    else:
        sums = np.bincount(place, truth, minlength=size)
    return sums.reshape(size, -1), np.bincount(place, minlength=size)[:, None]


def _defines(clip: Ints, values: Floats) -> bool:
    known = np.isfinite(values)
    return len(np.unique(clip[known] + 1j * values[known])) == len(np.unique(clip[known]))
