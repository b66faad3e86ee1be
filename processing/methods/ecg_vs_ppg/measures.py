"""The same thirteen measures from each of the two signals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from processing.errors import InputError
from processing.features.definitions import Feature
from processing.features.extract import extract
from processing.features.measure import LEAST_COVERAGE
from processing.features.settings import Normalisation
from processing.kinds import Kind
from processing.signals import Floats, Mask
from processing.windows import Windows
from processing.workspace import Workspace

ECG, PULSE = Kind.ECG.label, Kind.PPG.label
ECG_ALIKE = "ECG, where both have beats"
_SET = "ecg-vs-ppg"


@dataclass(frozen=True, eq=False)
class Measures:
    """Matrices are by signal, ECG first: a row for each window and a column for each feature."""

    windows: Windows
    channels: Mapping[str, str]
    features: tuple[Feature, ...]
    raw: Mapping[str, Floats]
    inputs: Mapping[str, Floats]  # normalised, for the classifiers
    recorded: Mask  # every signal is there, though its beats may be unreadable
    reach_s: float

    @property
    def is_paired(self) -> bool:
        return len(self.raw) == 2

    @property
    def usable(self) -> Mask:
        """The windows for the model, which reads the first signal."""
        return self.recorded & np.isfinite(next(iter(self.raw.values()))[:, 0])

    @property
    def shared(self) -> Mask:
        """The windows in which every signal has clear beats."""
        return np.asarray(np.isfinite([values[:, 0] for values in self.raw.values()]).all(axis=0))


def measure(
    windows: Windows, channels: Mapping[str, Kind], workspace: Workspace, normalise: Normalisation
) -> Measures:
    """`channels` holds one of each kind at most, the ECG first."""
    keys = {kind.label: key for key, kind in channels.items()}
    wanted = dict.fromkeys(keys.values(), _SET)
    raw = inputs = extract(windows, wanted, workspace.part(0, 0.6))
    if not raw.columns:
        raise InputError("Heart rate variability needs trials of at least 10 s.")
    if normalise != "none":
        inputs = extract(windows, wanted, workspace.part(0.6, 1), normalise)
    each = np.array([_recorded(windows, key) for key in wanted])
    recorded = np.asarray(each.all(axis=0))
    if not recorded.any() and each.any(axis=1).all():
        raise InputError(
            "ECG and pulse were never recorded at the same time. Check their alignment, or set "
            f"channels to one of {', '.join(wanted)}."
        )
    return Measures(
        windows,
        keys,
        tuple(dict.fromkeys(column.feature for column in raw.columns)),
        dict(zip(keys, np.hsplit(raw.values, len(keys)), strict=True)),
        dict(zip(keys, np.hsplit(inputs.values, len(keys)), strict=True)),
        recorded,
        raw.reach_s,
    )


def _recorded(windows: Windows, channel: str) -> Mask:
    """Whether the device was running, whatever it gave."""
    running_s = np.zeros(len(windows))
    for visit, rows in windows.by_visit():
        for piece in windows.study.pieces(visit, channel):
            bounds_s = np.clip(
                [windows.start_s[rows], windows.end_s[rows]], piece.start_s, piece.end_s
            )
            running_s[rows] += bounds_s[1] - bounds_s[0]
    return running_s >= LEAST_COVERAGE * (windows.end_s - windows.start_s)


def with_unit(feature: Feature) -> str:
    return f"{feature.label} ({feature.unit})" if feature.unit else feature.label
