"""All that a participant's browser may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_BYTES = 500_000
Number = Annotated[int, Field(ge=1, le=1000)]
Sample = Annotated[list[float], Field(min_length=3, max_length=4)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Practised(_Strict):
    kind: Literal["practised"]


class Samples(_Strict):
    kind: Literal["samples"]
    video: Number
    # Video time, Unix time on the server's clock, then a rating for each dimension.
    rows: list[Sample] = Field(min_length=1, max_length=200)
    clock_offset_s: float = Field(ge=-1e10, le=1e10)
    clock_error_s: float = Field(ge=0, le=0.5)
    after: Literal["", "reload", "hidden", "paused", "buffering"]  # what came before these rows
    devices: list[Literal["touch", "pen", "mouse", "keyboard", "gamepad"]] = Field(max_length=5)


class Ended(_Strict):
    kind: Literal["ended"]
    video: Number


class Overall(_Strict):
    kind: Literal["overall"]
    video: Number
    values: list[Annotated[int, Field(ge=1, le=9)]] = Field(min_length=1, max_length=2)


class Stopped(_Strict):
    kind: Literal["stopped"]
    cause: Literal["decoding", "playback", "refused", "other"]


Report = Annotated[Practised | Samples | Ended | Overall | Stopped, Field(discriminator="kind")]


class Delivery(_Strict):
    reports: list[Report] = Field(max_length=100)
