"""The settings of a network that reads instances."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from processing.evaluation.settings import RunSettings

MAX_INSTANCE_SAMPLES = 1000
ADVANCED: dict[str, Any] = {"advanced": True}

MaxEpochs = Annotated[
    int,
    Field(
        ge=1,
        le=10_000,
        title="Most epochs",
        description="Training also stops after five epochs without a better validation loss.",
        json_schema_extra=ADVANCED,
    ),
]
MaxTrainingWindows = Annotated[
    int,
    Field(
        ge=16,
        title="Most windows for a network",
        description="Each network trains on a seeded sample of at most this many windows.",
        json_schema_extra=ADVANCED,
    ),
]

BatchSize = Annotated[
    int,
    Field(
        ge=1,
        le=4096,
        title="Batch size",
        description="Windows in each step of training a network.",
        json_schema_extra=ADVANCED,
    ),
]


class InstanceSettings(RunSettings):
    window_s: float = Field(
        2.0,
        ge=0.01,
        le=600,
        title="Instance length (s)",
        description="The stretch of signal behind each prediction.",
    )
    normalise: Literal["auto", "trial", "person", "none"] = Field(
        "auto",
        title="Scale signals by",
        description="Each is brought to 0–1. The paper scales by the trial. Automatic avoids a "
        "scaling that would erase the label.",
        json_schema_extra={
            "labels": {
                "auto": "Automatic",
                "trial": "The trial",
                "person": "The person",
                "none": "One range for everyone",
            },
            **ADVANCED,
        },
    )
    rate_hz: float = Field(
        50.0,
        ge=0.1,
        le=2000,
        title="Sampling rate (Hz)",
        description="Every channel is brought to this rate.",
        json_schema_extra=ADVANCED,
    )
    downsample: Literal["auto", "low-pass", "drop"] = Field(
        "auto",
        title="Down-sampling",
        description="Filter first, or drop samples as a slower sensor would. Auto drops them "
        "only as published, and otherwise reads raw EMG as its envelope.",
        json_schema_extra=ADVANCED,
    )
    gaze: Literal["saccades", "position"] = Field(
        "saccades",
        title="Read gaze as",
        description="The amplitude and velocity of the latest saccade, as in the paper, or where "
        "the eyes point.",
        json_schema_extra=ADVANCED,
    )

    @property
    def length(self) -> int:
        """L, the samples in an instance."""
        return math.floor(self.window_s * self.rate_hz + 1e-6)

    @property
    def scales_by_trial(self) -> bool:
        return self.normalise in ("auto", "trial")  # saved models of version 1 leave it unset

    @property
    def reads_saccades(self) -> bool:
        return self.gaze == "saccades"

    @model_validator(mode="after")
    def _instances_have_a_workable_length(self) -> Self:
        if not 2 <= self.length <= MAX_INSTANCE_SAMPLES:
            raise ValueError(
                f"An instance must hold 2 to {MAX_INSTANCE_SAMPLES:,} samples, but "
                f"{self.window_s:g} s at {self.rate_hz:g} Hz is {self.length:,}. "
                "Change the window or the sampling rate"
            )
        return self
