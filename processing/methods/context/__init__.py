"""The default method: what the body does before, during and after each window."""

from typing import Literal

from pydantic import Field

from processing.evaluation.contract import Description, Workload
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target
from processing.features.settings import AUTOMATIC


class ContextSettings(RunSettings):
    normalise: Literal["auto", "none", "person"] = Field(
        "auto",
        title="Normalise against",
        description=AUTOMATIC,
        json_schema_extra={
            "advanced": True,
            "labels": {"auto": "Automatic", "none": "Nothing", "person": "The person"},
        },
    )
    context_s: float | None = Field(
        None,
        ge=0,
        le=3600,
        title="Context (s)",
        description="How far before and after a window the model looks. Empty: 128 s for "
        "windows under 10 s, and otherwise 256 s. Within a person it is 8 s, since all that the "
        "model reads around a test window is kept out of training.",
        json_schema_extra={"advanced": True},
    )

    def context_under(self, protocol: Protocol) -> float:
        if self.context_s is not None:
            return self.context_s
        if protocol is Protocol.PERSONAL:
            return 8.0
        return 128.0 if self.window_s and self.window_s < 10 else 256.0


class Context(Description[ContextSettings]):
    name = "context"
    title = "Context model"
    purpose = "The default: needs no settings"
    summary = (
        "Reads every signal at several time scales before and after each window, relative to the "
        "person's own recording. It needs no settings."
    )
    settings = ContextSettings
    implementation = "processing.methods.context.method:ContextMethod"

    def account(self, settings: ContextSettings, target: Target) -> str:
        return "Blended ridge regressions read each signal at several time scales around a window."

    def seconds(self, workload: Workload, settings: ContextSettings) -> float:
        each_fold = 0.01 + 1e-6 * workload.training_windows
        return 2 + workload.channels * (4e-5 * workload.recorded_s + workload.folds * each_fold)


DESCRIPTION = Context()
