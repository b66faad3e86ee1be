"""What a researcher says about a set of like files."""

from dataclasses import replace
from enum import StrEnum
from typing import Any, Literal, TypeVar

from pydantic import Field, field_validator

from processing.errors import InputError
from processing.readers.recording import ReadOptions
from processing.study import FARTHEST_SCALE_END

Rated = TypeVar("Rated", bound=Any)  # a Trace or a Rating


class Content(StrEnum):
    PARTICIPANTS = "participants"
    STIMULI = "stimuli"
    MEDIA = "media"
    TRIALS = "trials"
    RECORDING = "recording"
    EVENTS = "events"
    RATINGS = "ratings"
    NOTHING = "nothing"


RECORDED = (Content.RECORDING, Content.EVENTS)
PERSONAL = (Content.TRIALS, *RECORDED, Content.RATINGS)


class Meaning(StrEnum):
    """What a column or a JSON field can be pointed at as."""

    PARTICIPANT = "participant"
    VISIT = "visit"
    STIMULUS = "stimulus"
    CONDITION = "condition"
    ROLE = "role"
    ONSET = "onset"
    END = "end"
    DURATION = "duration"
    CODE = "code"  # what the trial sent to the trigger line
    TIME = "time"
    RATING = "rating"
    QUESTION = "question"  # says what the rating on its row is of
    EMOTION = "emotion"
    RATER = "rater"
    ATTRIBUTE = "attribute"
    SIGNAL = "signal"


class Answers(ReadOptions):
    """Channels, columns and dimensions go by the names that they have in the file."""

    content: Content | None = Field(None, title="What the files hold")
    in_name: dict[Literal["participant", "visit", "stimulus"], str] = Field(
        {}, title="The part of a name that gives each", examples=[{"participant": "word 2"}]
    )
    columns: dict[str, Meaning] = Field({}, title="What each column is")
    rows: str = Field("", title="The list in a JSON file that gives the rows")
    only: dict[str, str] = Field({}, title="The value that a column has on a trial's row")
    attributes: tuple[str, ...] | None = Field(None, title="Attributes to keep")

    names: dict[str, str] = Field({}, title="New name for each channel")
    zero: Literal["", "first row", "time column"] = Field("", title="Trials count from")
    events: Literal["", "lines", "code", "labels", "markers"] = Field(
        "", title="What marks the trials"
    )
    edge: Literal["start", "end"] = Field("start", title="The edge of a pulse that is the onset")
    stimuli: dict[str, str] = Field({}, title="Stimulus for each code that starts a trial")
    duration_s: float | None = Field(None, gt=0, le=86_400, title="Length of a trial (s)")
    clock: Literal["", "recording", "triggers"] = Field("", title="A log's times are set by")

    dimensions: dict[str, str] = Field({}, title="New name for each dimension")
    scales: dict[str, tuple[float, float]] = Field({}, title="Ends of each dimension's scale")
    unbounded: tuple[str, ...] = Field((), title="Dimensions with no fixed ends")
    rater: str = Field("", title="Rater, if not the participant")
    replaces: bool = Field(False, title="They correct ratings that the study has")

    @field_validator("scales")
    @classmethod
    def _ordered(cls, scales: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        far = FARTHEST_SCALE_END
        if not all(-far <= low < high <= far for low, high in scales.values()):
            raise InputError("Give both ends of each scale, the lower one first.")
        return {dimension_name(name): ends for name, ends in scales.items()}

    @field_validator("dimensions")
    @classmethod
    def _distinct(cls, names: dict[str, str]) -> dict[str, str]:
        names = {dimension_name(old): dimension_name(new or old) for old, new in names.items()}
        if len(set(names.values())) < len(names):
            raise InputError("Give each dimension its own name.")
        return names

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def lasting(self) -> dict[str, Any]:
        """What also holds for the next participant's files."""
        return {k: v for k, v in self.given.items() if k not in ("rater", "replaces")}

    def column(self, meaning: Meaning) -> str | None:
        return next(iter(self.all_columns(meaning)), None)

    def all_columns(self, meaning: Meaning) -> list[str]:
        return [name for name, meant in self.columns.items() if meant is meaning]

    def restated(self, ratings: tuple[Rated, ...]) -> tuple[Rated, ...]:
        return tuple(
            replace(rating, dimension=self.dimensions.get(rating.dimension, rating.dimension))
            for rating in ratings
            if rating.dimension not in self.skip
        )


def dimension_name(typed: str) -> str:
    return " ".join(typed.casefold().split())
