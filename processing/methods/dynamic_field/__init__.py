"""Jenke and Peer's dynamic field: emotion intensity as a process in time."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from processing.evaluation.contract import Description, Workload
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import TargetKind
from processing.features.settings import AUTOMATIC
from processing.kinds import Kind

# In the order in which they are trusted.
HEART_KINDS = (Kind.ECG, Kind.PPG, Kind.BEAT_INTERVAL, Kind.HEART_RATE)


class FieldSettings(RunSettings):
    quality: Literal["fixed", "condition", "classifier"] = Field(
        "fixed",
        title="Emotion quality",
        description="Fixed: one quality, and so three neurons. Otherwise the field has a site for "
        "each condition, or for each class that an earlier run predicted, which tells it about "
        "the clips.",
        json_schema_extra={
            "labels": {
                "fixed": "Fixed (three neurons)",
                "condition": "The trial's condition",
                "classifier": "An earlier run's predicted class",
            }
        },
    )
    heart_rate: bool = Field(
        False, title="Add heart rate", description="A further input layer beside skin conductance."
    )
    respiration: bool = Field(
        False, title="Add respiration", description="A further input layer, of breathing rate."
    )
    restart: bool = Field(
        False,
        title="Restart at each onset",
        description="Otherwise the field runs through the whole visit. Restarting tells it the "
        "time within the clip.",
    )
    normalise: Literal["auto", "person", "none"] = Field(
        "auto",
        title="Normalise against",
        description=f"{AUTOMATIC} Nothing: the level of skin conductance is a further input.",
        json_schema_extra={
            "labels": {"auto": "Automatic", "person": "The person", "none": "Nothing"},
            "advanced": True,
        },
    )
    longest_time_constant_s: float | None = Field(
        None,
        ge=2,
        le=3600,
        title="Longest time constant (s)",
        description="The upper bound in fitting. Empty: 300 s, or 20 s within a person, where "
        "twice this much around each test window is kept out of training.",
        json_schema_extra={"advanced": True},
    )


class DynamicField(Description[FieldSettings]):
    name = "dynamic-field"
    title = "Dynamic field"
    purpose = "How a feeling builds and fades"
    summary = (
        "Follows the intensity of a feeling through time with input, intensity and memory layers, "
        "driven by changes in skin conductance. Its few parameters include time constants."
    )
    settings = FieldSettings
    implementation = "processing.methods.dynamic_field.method:FieldMethod"
    paper = (
        "Jenke and Peer, Towards Incorporating Appraisal into Emotion Recognition, a conference "
        "paper; its full version is in Cognitive Systems Research (2018)"
    )
    published_difference = (
        "Leaving out one of a person's trials trains on the trials right beside it, whose signal "
        "is still in the field's memory; the strict protocol leaves a margin."
    )
    default_target = "arousal"
    targets = (TargetKind.RATING,)
    kinds = (Kind.EDA, *HEART_KINDS, Kind.RESPIRATION)
    takes_earlier_run = True

    def needs_classes(self, settings: Mapping[str, Any]) -> bool:
        return settings["quality"] == "classifier"

    def told(self, settings: FieldSettings) -> Told:
        if settings.quality != "fixed":
            return Told.CONDITION
        return Told.ONSET if settings.restart else super().told(settings)

    def reads(self, settings: FieldSettings, channels: Mapping[str, Kind]) -> Mapping[str, Kind]:
        added = HEART_KINDS * settings.heart_rate + (Kind.RESPIRATION,) * settings.respiration
        return {key: kind for key, kind in channels.items() if kind in (Kind.EDA, *added)}

    def obstacle(self, outline: Outline) -> str | None:
        return None if Kind.EDA in outline.kinds else f"{self.title} needs skin conductance."

    def strict_twin(self, settings: FieldSettings) -> Protocol:
        return Protocol.PERSONAL

    def seconds(self, workload: Workload, settings: FieldSettings) -> float:
        trained_s = workload.recorded_s * workload.training_windows / max(workload.windows, 1)
        effort = 1 if settings.quality == "fixed" else 10
        return 5 + 1e-4 * workload.recorded_s + 6e-6 * effort * workload.folds * trained_s


DESCRIPTION = DynamicField()
