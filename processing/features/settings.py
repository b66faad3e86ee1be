"""What a researcher chooses about cleaning and features."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from processing.errors import InputError
from processing.features.catalogue import check_names
from processing.settings import Names, Settings

_MEANINGS = (
    "Baseline: each feature's change from the visit's baseline trials. Person: z-scores over all "
    "that was recorded from the person. Trial: z-scores within each trial."
)
_REFERENCES: dict[str, Any] = {
    "none": "Nothing",
    "baseline": "The baseline period",
    "person": "The person",
    "trial": "The trial",
}
Normalisation = Annotated[
    Literal["none", "baseline", "person", "trial"],
    Field(
        title="Normalise against",
        description=_MEANINGS,
        json_schema_extra={"labels": _REFERENCES},
    ),
]
AUTOMATIC = (
    "Automatic: the person, unless the label differs only between people, which that would erase."
)
# A run settles "auto" before its method starts.
RunNormalisation = Annotated[
    Literal["auto", "none", "baseline", "person", "trial"],
    Field(
        title="Normalise against",
        description=f"{AUTOMATIC} {_MEANINGS}",
        json_schema_extra={"labels": {"auto": "Automatic", **_REFERENCES}},
    ),
]
PupilCorrection = Annotated[
    bool,
    Field(
        title="Correct pupil size for brightness",
        description="Takes out the part that follows the light of the videos and pictures.",
        json_schema_extra={"advanced": True},
    ),
]


def settled(normalise: RunNormalisation) -> Normalisation:
    return "person" if normalise == "auto" else normalise


class CleaningSettings(Settings):
    smallest_response_us: float = Field(
        default=0.02,
        ge=0.005,
        le=1,
        title="Smallest skin conductance response (µS)",
        description="A smaller rise is not counted. Labs use 0.01 to 0.05.",
        json_schema_extra={"advanced": True},
    )
    correct_pupil: PupilCorrection = True


class PreprocessSettings(CleaningSettings):
    window_s: float | None = Field(
        default=10.0,
        ge=0.1,
        title="Window (s)",
        description="Empty gives one row a trial. Features that need more time are withheld.",
    )
    step_s: float | None = Field(
        default=None,
        ge=0.01,
        title="Step (s)",
        description="From one window's start to the next. Empty puts windows end to end.",
    )
    normalise: Normalisation = "none"
    features: Names = Field(
        default=("standard",),
        min_length=1,
        title="Features",
        description="Features or sets from the feature reference, such as standard, statistics "
        "or all.",
    )
    channels: Names = Field(
        default=(),
        title="Channels",
        description="Empty means all of them.",
        json_schema_extra={"options": "channels"},
    )

    @field_validator("features")
    @classmethod
    def _known_features(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            check_names(names)
        except InputError as error:  # so that a form shows it beside the field
            raise ValueError(str(error)) from None
        return names
