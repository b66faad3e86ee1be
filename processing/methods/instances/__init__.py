"""Not a method: what CorrNet and the deep networks share, as both read windows of raw samples."""

from collections.abc import Mapping
from typing import Any, TypeVar

from processing.evaluation.contract import Description, Preparation
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.protocols import Protocol, Told
from processing.kinds import Kind
from processing.methods.instances.settings import InstanceSettings

S = TypeVar("S", bound=InstanceSettings)

INSTANCE_FILTERS = {
    Kind.EDA: "was low-passed at 2 Hz",
    Kind.PPG: "was band-passed at 0.5 to 3.33 Hz",
    Kind.TEMPERATURE: "was band-passed at 0.005 to 0.1 Hz with an elliptic filter",
}
_WITH_ITS_LEVEL = {Kind.TEMPERATURE: "was low-passed at 0.1 Hz"}
SCALED_BY = {
    "trial": "within each trial",
    "person": "over each person's own recording",
    "none": "by one range for everyone, taken from training",
}
_SACCADES = {Kind.GAZE: "was read as the amplitude and peak velocity of the latest saccade"}


class ReadsInstances(Description[S]):
    paper = (
        "Zhang, El Ali, Wang, Hanjalic and Cesar (2021), CorrNet: Fine-Grained Emotion Recognition "
        "for Video Watching Using Wearable Physiological Sensors, Sensors 21(1):52"
    )

    def settle(self, settings: S, protocol: Protocol, label: LabelSpread) -> dict[str, str]:
        if settings.normalise == "auto" and protocol is Protocol.AS_PUBLISHED:
            return {"normalise": "trial"}
        return super().settle(settings, protocol, label)

    def told(self, settings: S) -> Told:
        # Scaled to its trial's range, a signal moves more slowly in a long clip than a short one.
        return Told.ONSET if settings.scales_by_trial else Told.NOTHING

    def preparation(self, settings: Mapping[str, Any]) -> Preparation:
        saccades = _SACCADES if settings.get("gaze") == "saccades" else {}
        scaling = settings.get("normalise", "trial")
        return Preparation(
            f"Signals were resampled to {settings['rate_hz']:g} Hz.",
            INSTANCE_FILTERS | saccades | ({} if scaling == "trial" else _WITH_ITS_LEVEL),
            f"Each signal was then scaled to 0–1 {SCALED_BY[scaling]}.",
        )
