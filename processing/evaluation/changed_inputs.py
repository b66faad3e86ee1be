"""What version 1 computed in another way, and so must not be fed to the models that it saved."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from processing.errors import InputError
from processing.kinds import Kind
from processing.study import Study
from processing.workspace import Workspace

_SKIN_PART = re.compile(r"(tonic|phasic)_[a-z]+|response_(total|amplitude)")
_WAVE_HEIGHT = re.compile(r"[prt]_amplitude_[a-z]+")
_BELT_DIRECTION = re.compile(r"inhale_share|(diff\d_)?(mean|median|min|max)|rms|mean_abs|peak")
_GAZE_SIZE = re.compile(r"gaze_speed|saccade_(amplitude|velocity)")


def refuse_changed_inputs(
    units: Mapping[str, str], channels: Mapping[str, Kind], study: Study, workspace: Workspace
) -> None:
    """`units` are those of the features that the model reads."""
    changes = (_changed(units, *channel, study, workspace) for channel in channels.items())
    if changed := next(chain.from_iterable(changes), None):
        raise InputError(
            f"This model was saved by an earlier version, which measured {changed} in another way, "
            "so its predictions would be wrong. Run its run again, to train it again."
        )


def _changed(
    units: Mapping[str, str], channel: str, kind: Kind, study: Study, workspace: Workspace
) -> Iterator[str]:
    """Most changes touch only some recordings, and z-scores undo those of scale alone."""
    from processing.cleaning.ecg_waves import is_timed_by_s_waves
    from processing.cleaning.emg import is_rectified, rests_above_zero
    from processing.cleaning.respiration import was_turned_over
    from processing.features.axes import sensor_axes
    from processing.features.clean import clean

    names = [key.rpartition(".")[2] for key in units if key.rpartition(".")[0] == channel]
    unscaled = [name for name in names if units[f"{channel}.{name}"] != "z"]
    signals = [(visit, one) for visit in study.visits for one in study.pieces(visit, channel)]
    cleaned = (clean(signal, visit.signals, workspace) for visit, signal in signals)
    axes = len(sensor_axes(channel, study.channels))
    if kind is Kind.EDA and any(map(_SKIN_PART.fullmatch, names)):
        yield "the parts and responses of skin conductance"
    if kind is Kind.ECG and any(name.startswith("r_amplitude") for name in unscaled):
        yield "the height of the R wave"
    if kind is Kind.ECG and any(map(_WAVE_HEIGHT.fullmatch, names)):
        for ecg in cleaned:
            beats = ecg.marks.get("beats")
            if beats is not None and is_timed_by_s_waves(ecg.signal, beats.times_s):
                yield "the waves of an ECG whose S is deeper than its R"
    if kind is Kind.EMG and any(rests_above_zero(s) and not is_rectified(s) for _, s in signals):
        yield "raw EMG on a small offset"
    if kind is Kind.RESPIRATION and any(map(_BELT_DIRECTION.fullmatch, names)):
        for (_, belt), breathing in zip(signals, cleaned, strict=True):
            if was_turned_over(belt, breathing):
                yield "a breathing belt that is upside down"
    if kind is Kind.ACCELERATION and axes < 3 and any("movement" in name for name in unscaled):
        yield "movement on fewer than three axes"
    if kind is Kind.GAZE and axes < 2 and any(map(_GAZE_SIZE.fullmatch, names)):
        yield "gaze on one axis"
