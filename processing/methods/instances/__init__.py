"""Not a method: what CorrNet and the deep networks share, as both read windows of raw samples."""

from collections.abc import Mapping
from typing import Any

from processing.evaluation.contract import Description, Preparation, S
from processing.kinds import Kind

INSTANCE_FILTERS = {
    Kind.EDA: "was low-passed at 2 Hz",
    Kind.PPG: "was band-passed at 0.5 to 3.33 Hz",
    Kind.TEMPERATURE: "was band-passed at 0.005 to 0.1 Hz with an elliptic filter",
}
_SACCADES = {Kind.GAZE: "was read as the amplitude and peak velocity of the latest saccade"}


class ReadsInstances(Description[S]):
    paper = (
        "Zhang, El Ali, Wang, Hanjalic and Cesar (2021), CorrNet: Fine-Grained Emotion Recognition "
        "for Video Watching Using Wearable Physiological Sensors, Sensors 21(1):52"
    )

    def preparation(self, settings: Mapping[str, Any]) -> Preparation:
        saccades = _SACCADES if settings.get("gaze") == "saccades" else {}
        return Preparation(
            f"Signals were resampled to {settings['rate_hz']:g} Hz.",
            INSTANCE_FILTERS | saccades,
            "Each signal was then scaled to 0–1 within each trial.",
        )
