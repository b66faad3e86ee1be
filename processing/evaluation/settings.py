"""What a run is asked to do, and the settings that every method shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from processing.evaluation.protocols import Protocol
from processing.features.settings import PupilCorrection
from processing.settings import Names, Numbers, Settings

_GROUPS_WHEN_CROSSED_WITH_CLIPS = 5


@dataclass(frozen=True)
class RunSpec:
    """An empty target or protocol, and any setting left out, takes the method's default."""

    method: str
    target: str = ""
    protocol: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)


def _none_for(*words: str) -> BeforeValidator:
    def read(value: Any) -> Any:
        return None if isinstance(value, str) and value.strip().casefold() in words else value

    return BeforeValidator(read)


# A method changes a default by declaring the field again: `window_s: WindowLength = 10.0`.
WindowLength = Annotated[
    Annotated[float, Field(ge=0.01, le=86_400)] | None,
    _none_for("", "none", "trial"),
    Field(title="Window (s)", description="The length of each window. Empty: one window a trial."),
]
StepLength = Annotated[
    Annotated[float, Field(ge=0.01, le=86_400)] | None,
    _none_for("", "none"),
    Field(title="Step (s)", description="From one window's start to the next. Empty: no overlap."),
]
_ADVANCED: dict[str, Any] = {"advanced": True}


class RunSettings(Settings):
    window_s: WindowLength = 2.0
    step_s: StepLength = None
    channels: Names = Field(
        (),
        title="Channels",
        description="The signals that the model reads. None chosen: all that it can use.",
        json_schema_extra={"options": "channels"},
    )
    stimuli: Names = Field(
        (),
        title="Stimuli",
        description="Train and test on these only. None chosen: all.",
        json_schema_extra={"options": "stimuli"},
    )
    conditions: Names = Field(
        (),
        title="Conditions",
        description="Train and test on trials in these conditions only. None chosen: all.",
        json_schema_extra={"options": "conditions", **_ADVANCED},
    )
    participants: Names = Field(
        (),
        title="Participants",
        description="Train and test on these people only. None chosen: all.",
        json_schema_extra={"options": "participants", **_ADVANCED},
    )
    more_targets: Names = Field(
        (),
        title="Further targets",
        description="Also score these targets, such as arousal-2, sharing the work with the first.",
        json_schema_extra={"options": "targets", **_ADVANCED},
    )
    lag_s: float = Field(
        0.0,
        ge=-60,
        le=60,
        title="Rating lag (s)",
        description="People rate late: label each window with the rating this much later.",
        json_schema_extra=_ADVANCED,
    )
    dead_zone: float = Field(
        0.0,
        ge=0,
        title="Dead zone",
        description="Do not train on windows rated this close to the middle of the scale, where "
        "a joystick rests. They are still tested.",
        json_schema_extra=_ADVANCED,
    )
    cuts: Numbers = Field(
        (),
        title="Class cuts",
        description="Where classes meet, in the rating's own units; a rating on a cut goes up. "
        "Empty: 5, or 3 and 6, on a scale centred on 5, and the like on other scales.",
        json_schema_extra=_ADVANCED,
    )
    balance: Literal["none", "undersample", "oversample"] = Field(
        "none",
        title="Class balancing",
        description="Make the classes equally common in training. Test windows never change.",
        json_schema_extra=_ADVANCED,
    )
    groups: Annotated[Annotated[int, Field(ge=0)] | None, _none_for("", "none")] = Field(
        None,
        title="Groups of participants",
        description="Hold people out in this many groups; 0 holds out one person at a time. "
        "Empty: the method's own choice, and at most 10 groups for over 50 people.",
        json_schema_extra=_ADVANCED,
    )
    clip_groups: int = Field(
        4,
        ge=2,
        title="Groups of clips",
        description="When testing on unseen clips, hold them out in this many groups.",
        json_schema_extra=_ADVANCED,
    )
    personal_split: Literal["auto", "trial", "block"] = Field(
        "auto",
        title="Personal split",
        description="Within a person, hold out whole trials, or one stretch of every trial. "
        "Auto keeps trials whole where there are enough of them.",
        json_schema_extra=_ADVANCED,
    )
    personal_folds: int = Field(
        5,
        ge=2,
        le=100,
        title="Personal folds",
        description="Within a person, the number of stretches, or the most groups of trials.",
        json_schema_extra=_ADVANCED,
    )
    correct_pupil: PupilCorrection = True
    keep_model: bool = Field(
        False,
        title="Keep a final model",
        description="Also fit on everyone, to apply to people who gave no ratings.",
    )
    seed: int = Field(
        0,
        ge=0,
        lt=2**31,
        title="Seed",
        description="The same data, settings and seed give the same numbers.",
        json_schema_extra=_ADVANCED,
    )

    @field_validator("groups")
    @classmethod
    def _leaves_someone_to_train_on(cls, groups: int | None) -> int | None:
        if groups == 1:
            raise ValueError("one group leaves nobody to train on; choose 2 or more, or 0")
        return groups

    @field_validator("more_targets", "channels", "stimuli", "conditions", "participants")
    @classmethod
    def _without_repeats(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    def default_groups(self) -> int:
        """What an empty `groups` means. A slow method answers 5."""
        return 0

    def people_groups(self, protocol: Protocol) -> int:
        if self.groups is not None:
            return self.groups
        crossed = protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS
        return _GROUPS_WHEN_CROSSED_WITH_CLIPS if crossed else self.default_groups()

    def includes(self, participant: str, stimulus: str, condition: str) -> bool:
        """Whether such a trial is trained and tested on."""
        choices = (
            (participant, self.participants),
            (stimulus, self.stimuli),
            (condition, self.conditions),
        )
        return all(not chosen or name in chosen for name, chosen in choices)
