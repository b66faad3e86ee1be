"""What a researcher chooses about an analysis."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from processing.features.settings import CleaningSettings
from processing.features.skin_responses import Scoring
from processing.settings import Names

EVERY_RATING, EVERY_MEASURE = "ratings", "all"
RESPONSE_PREFIX = "scr_"
AFTER_EVENT_S = 6.0  # for events that have no length of their own
VIDEO_EVENTS = ("cuts", "scenes", "lines", "flashes", "loud-sounds")
_DAY_S = 86_400
_MOMENT = re.compile(r"(?:(.+?)\s*=\s*)?(.+?)\s*@\s*(?:(\d{1,4}):)?(\d{1,6}(?:\.\d+)?)\s*s?")

Change = Literal["difference", "ratio", "log-ratio", "percent"]


def _about(title: str, description: str = "", **schema: Any) -> Any:
    return Field(title=title, description=description, json_schema_extra=schema)


def parse_moment(text: str) -> tuple[str, str, float]:
    """The label, stimulus and video time of `jump=scary-1@12.5`, or of `scary-1@1:05`."""
    if not (found := _MOMENT.fullmatch(text)):
        raise ValueError(f"write “{text}” as a stimulus and a time, such as jump=scary-1@12.5")
    label, stimulus, minutes, seconds = found.groups()
    return label or "moment", stimulus, 60 * int(minutes or 0) + float(seconds)


class AnalysisSettings(CleaningSettings):
    conditions: Annotated[
        Names, _about("Only these conditions", options="conditions", advanced=True)
    ] = ()
    stimuli: Annotated[Names, _about("Only these stimuli", options="stimuli", advanced=True)] = ()

    @property
    def corrects_pupil(self) -> bool:
        """Whether it is asked for, and pupil size may be among the measures."""
        named = (getattr(self, "measure", ""), getattr(self, "against", "-"))
        return self.correct_pupil and any(
            name in ("", EVERY_MEASURE) or name.lower().startswith("pupil") for name in named
        )


class EventSettings(AnalysisSettings):
    from_s: Annotated[float, _about("From (s)", "The window's start, counted from the onset.")] = (
        Field(0.0, ge=-_DAY_S, le=_DAY_S)
    )
    to_s: Annotated[
        float | None, _about("To (s)", "The window's end. Empty: the end of the trial.")
    ] = Field(default=None, ge=-_DAY_S, le=_DAY_S)
    baseline: Annotated[
        Literal["none", "before", "rest"],
        _about(
            "Baseline",
            labels={"before": "Just before each onset", "rest": "The visit's rest trials"},
        ),
    ] = "none"
    baseline_s: Annotated[float, _about("Seconds before the onset")] = Field(
        default=2.0, gt=0, le=_DAY_S
    )
    change: Annotated[
        Change,
        _about("Change from the baseline", labels={"log-ratio": "Log ratio (usual for EMG)"}),
    ] = "difference"
    markers: Annotated[
        Names,
        _about(
            "Lock to these markers",
            f"In place of trial onsets. The window then lasts {AFTER_EVENT_S:g} s unless set.",
            options="markers",
            advanced=True,
        ),
    ] = ()
    moments: Annotated[
        Names,
        _about(
            "Lock to these moments",
            "Times in videos, each with a label if you like: jump=scary-1@12.5, calm=scary-1@1:05",
            advanced=True,
        ),
    ] = ()
    events: Annotated[
        Names,
        _about(
            "Lock to these events in the videos",
            "Each counts from where it starts. Scenes are those named in the screening room.",
            options="events",
            advanced=True,
        ),
    ] = ()
    words: Annotated[
        str, _about("Only lines and scenes with", "A word or a phrase.", advanced=True)
    ] = Field(default="", max_length=200)
    latency_from_s: Annotated[
        float,
        _about(
            "Earliest response (s)",
            "A skin conductance response counts if it begins between these two latencies.",
            advanced=True,
        ),
    ] = Field(default=1.0, ge=0, le=_DAY_S)
    latency_to_s: Annotated[float, _about("Latest response (s)", advanced=True)] = Field(
        default=4.0, gt=0, le=_DAY_S
    )
    scoring: Annotated[
        Scoring,
        _about("Score responses by", "Deconvolution separates those that overlap.", advanced=True),
    ] = "deconvolution"

    @field_validator("moments")
    @classmethod
    def _readable_moments(cls, moments: tuple[str, ...]) -> tuple[str, ...]:
        for text in moments:
            parse_moment(text)
        return moments

    @field_validator("events")
    @classmethod
    def _known_events(cls, events: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in events if name.lower() not in VIDEO_EVENTS]:
            raise ValueError(f"“{unknown[0]}” is not one of {', '.join(VIDEO_EVENTS)}")
        return tuple(dict.fromkeys(map(str.lower, events)))

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.to_s is not None and self.to_s <= self.from_s:
            raise ValueError("The window must end after it starts")
        if self.latency_to_s <= self.latency_from_s:
            raise ValueError("The latest response must come after the earliest")
        if self.markers and (self.moments or self.events):
            raise ValueError("Lock to markers or to moments, not both")
        if self.words and not {"lines", "scenes"}.intersection(self.events):
            raise ValueError("Words choose among lines or scenes, so lock to one of those")
        if self.baseline == "none" and self.change != "difference":
            raise ValueError(f"A change as a {self.change.replace('-', ' ')} needs a baseline")
        return self

    @property
    def at_onsets(self) -> bool:
        return not (self.markers or self.moments or self.events)

    @property
    def latency_s(self) -> tuple[float, float]:
        """Where a response score is the measure, a window that was set can only mean this."""
        if self.to_s is not None and f".{RESPONSE_PREFIX}" in getattr(self, "measure", "").lower():
            return self.from_s, self.to_s
        return self.latency_from_s, self.latency_to_s

    @property
    def end_s(self) -> float | None:
        """None: each trial's own."""
        if self.to_s is None and not self.at_onsets:
            return max(self.from_s, 0) + AFTER_EVENT_S
        return self.to_s


class TrialTableSettings(EventSettings):
    features: Annotated[
        Names, _about("Features", "Features or sets from the feature reference.", advanced=True)
    ] = Field(default=("standard",), min_length=1)


class ComparisonSettings(EventSettings):
    measure: Annotated[
        str,
        _about("Measure", "A rating, a feature of a signal, or many at once.", options="screens"),
    ] = ""
    by: Annotated[
        Names,
        _about(
            "Compare",
            "The lab works out whether each lies within or between people.",
            options="factors",
        ),
    ] = Field(default=(), max_length=3)
    covariates: Annotated[
        Names, _about("Allow for", "Numbers about people.", options="scores", advanced=True)
    ] = ()
    single_people: Annotated[
        bool, _about("Draw each person's response over time", advanced=True)
    ] = False


class RelationSettings(EventSettings):
    measure: Annotated[str, _about("Measure", options="measures")] = Field(min_length=1)
    against: Annotated[
        str,
        _about(
            "Against",
            "Another measure is related within people, and a participant's score between them.",
            options="related",
        ),
    ] = Field(min_length=1)
    window_s: Annotated[
        float | None,
        _about(
            "Cut trials into windows of (s)",
            "To follow a continuous rating. Empty: one value a trial.",
            advanced=True,
        ),
    ] = Field(default=None, ge=0.5)
    minus: Annotated[
        Names,
        _about(
            "Subtract these conditions",
            "Between people: each person's mean in the other conditions minus that in these.",
            options="conditions",
            advanced=True,
        ),
    ] = ()


class SynchronySettings(AnalysisSettings):
    measure: Annotated[
        str, _about("Signal", "Automatic: skin conductance, if there is any.", options="channels")
    ] = ""
    low_hz: Annotated[
        float, _about("Slowest change (Hz)", "Slower drift is removed.", advanced=True)
    ] = Field(default=0.05, ge=0.005, le=0.5)
