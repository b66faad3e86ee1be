"""What version 1 computed in another way, and so must not be fed to the models that it saved."""

import re
from collections.abc import Collection, Iterator, Mapping

from processing.errors import InputError
from processing.kinds import Kind
from processing.study import Study
from processing.workspace import Workspace

_SKIN_PART = re.compile(r"(tonic|phasic)_[a-z]+")
_WAVE_HEIGHT = re.compile(r"[prt]_amplitude_[a-z]+")


def refuse_changed_inputs(
    features: Collection[str], channels: Mapping[str, Kind], study: Study, workspace: Workspace
) -> None:
    if changed := next(_changed(features, channels, study, workspace), None):
        raise InputError(
            f"This model was saved by an earlier version, which measured {changed} in another way, "
            "so its predictions would be wrong. Run its run again, to train it again."
        )


def _changed(
    features: Collection[str], channels: Mapping[str, Kind], study: Study, workspace: Workspace
) -> Iterator[str]:
    """The ECG's and the EMG's changes touch only some recordings. The rest give what they did."""
    from processing.cleaning.ecg_waves import is_timed_by_s_waves
    from processing.cleaning.emg import is_rectified, rests_above_zero
    from processing.features.clean import clean

    for channel, kind in channels.items():
        names = [key.rpartition(".")[2] for key in features if key.rpartition(".")[0] == channel]
        signals = [(visit, one) for visit in study.visits for one in study.pieces(visit, channel)]
        if kind is Kind.EDA and any(map(_SKIN_PART.fullmatch, names)):
            yield "tonic and phasic skin conductance"
        if kind is Kind.ECG and any(map(_WAVE_HEIGHT.fullmatch, names)):
            for visit, ecg in signals:
                cleaned = clean(ecg, visit.signals, workspace)
                beats = cleaned.marks.get("beats")
                if beats is not None and is_timed_by_s_waves(cleaned.signal, beats.times_s):
                    yield "the waves of an ECG whose S is deeper than its R"
        if kind is Kind.EMG and any(
            rests_above_zero(s) and not is_rectified(s) for _, s in signals
        ):
            yield "raw EMG on a small offset"
