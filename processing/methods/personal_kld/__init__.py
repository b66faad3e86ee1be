"""Lee and Yoo: a small network for each person, on the features that best part their classes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import median
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from processing.evaluation.contract import Description, Workload
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Protocol
from processing.evaluation.sampling import TrainingCap
from processing.evaluation.settings import RunSettings, StepLength, WindowLength
from processing.evaluation.targets import Target, TargetKind
from processing.features.settings import RunNormalisation
from processing.kinds import Kind
from processing.settings import Names

HEART_KINDS = (Kind.ECG, Kind.PPG, Kind.BEAT_INTERVAL)  # the first that a study has is used
SIGNALS = {
    "heartbeats (ECG or pulse)": HEART_KINDS,
    "skin temperature": (Kind.TEMPERATURE,),
    "skin conductance": (Kind.EDA,),
}
MOST_PUBLISHED_WINDOWS = 500  # of one person
_WINDOWS_S = (300.0, 120.0, 60.0, 30.0, 20.0, 10.0)
_STEPS_IN_A_WINDOW = 10
_WINDOWS_IN_A_CLASS = 4  # end to end: to test on, to purge and to train on
_SHORTEST_LONE_TRIAL_S = _WINDOWS_IN_A_CLASS * _WINDOWS_S[-1]


class PersonalKldSettings(RunSettings):
    window_s: WindowLength = _WINDOWS_S[0]
    step_s: Annotated[
        StepLength,
        Field(
            description="From one window's start to the next. Empty: a tenth of the window.",
            validate_default=True,
        ),
    ] = None
    negative: Names = Field(
        (),
        title="Negative conditions",
        description="None chosen: those with names such as scary or stress.",
        json_schema_extra={"options": "conditions"},
    )
    neutral: Names = Field(
        (),
        title="Neutral conditions",
        description="None chosen: those with names such as neutral, rest, boring or relaxed.",
        json_schema_extra={"options": "conditions"},
    )
    normalise: RunNormalisation = "auto"
    outlier_coverage: float = Field(
        0.95,
        ge=0.5,
        le=1,
        title="Outlier limit",
        description="Do not train on windows beyond the Mahalanobis distance that would hold this "
        "share of their class. 1 keeps all.",
        json_schema_extra={"advanced": True},
    )
    epochs: int = Field(
        2_000,
        ge=1,
        le=100_000,
        title="Epochs",
        description="How many times each network sees its training windows.",
        json_schema_extra={"advanced": True},
    )
    max_training_windows: TrainingCap = 2_000

    @field_validator("step_s")
    @classmethod
    def _a_tenth(cls, step_s: float | None, info: ValidationInfo) -> float | None:
        window_s = info.data.get("window_s")
        return window_s / _STEPS_IN_A_WINDOW if window_s and not step_s else step_s


class PersonalKld(Description[PersonalKldSettings]):
    name = "personal-kld"
    title = "Personal negative-emotion classifier"
    purpose = "One small network for each person"
    summary = (
        "Tells negative from neutral trials with a small network for each person, on the heart, "
        "temperature and skin conductance features that differ most for them."
    )
    settings = PersonalKldSettings
    implementation = "processing.methods.personal_kld.method:PersonalKldMethod"
    paper = (
        "Lee and Yoo (2018), Design of User-Customized Negative Emotion Classifier Based on "
        "Feature Selection Using Physiological Signal Sensors, Sensors 18(12):4253"
    )
    published_difference = (
        "The paper leaves out one window at a time, so its neighbours, which share nine tenths of "
        "its signal, are in training; it also drops outliers and selects features on all windows."
    )
    default_target = "condition"
    default_protocol = Protocol.PERSONAL
    targets = (TargetKind.CONDITION, TargetKind.EMOTION, TargetKind.LEVELS)
    kinds = (*HEART_KINDS, Kind.TEMPERATURE, Kind.EDA)

    def reads(
        self, settings: PersonalKldSettings, channels: Mapping[str, Kind]
    ) -> Mapping[str, Kind]:
        """One channel for each of the paper's signals."""
        found = (
            [(key, kind) for kind in kinds for key in channels if channels[key] is kind]
            for kinds in SIGNALS.values()
        )
        return dict(candidates[0] for candidates in found if candidates)

    def conflict(self, settings: PersonalKldSettings, target: Target) -> str | None:
        if len(target.classes) > 2:
            return f"{self.title} tells two classes apart. Choose a target with two."
        return None

    def protocol_obstacle(self, outline: Outline, protocol: Protocol, target: Target) -> str | None:
        if protocol is not Protocol.PERSONAL or target.dimensions:
            return None
        durations_s = defaultdict(list)
        for trial in outline.trials:
            if label := getattr(trial, target.name):
                durations_s[trial.participant, label].append(trial.duration_s)
        roomy = Counter(
            person
            for (person, _), own in durations_s.items()
            if len(own) > 1 or own[0] >= _SHORTEST_LONE_TRIAL_S
        )
        if max(roomy.values(), default=0) >= 2:
            return None
        return (
            "Within a person, each class needs two trials, or one of "
            f"{_SHORTEST_LONE_TRIAL_S:g} s or more, to hold both training and test windows. "
            "Test on unseen people instead."
        )

    def defaults(self, outline: Outline) -> Mapping[str, Any]:
        """The longest window that fits nine trials in ten, and four times in a usual condition."""
        if not outline.trials:
            return {}
        totals_s = Counter[tuple[str, str]]()
        for trial in outline.trials:
            totals_s[trial.participant, trial.condition] += round(trial.duration_s)
        durations_s = sorted(trial.duration_s for trial in outline.trials)
        room_s = min(
            durations_s[len(durations_s) // 10],
            median(durations_s) / 2,
            median(totals_s.values()) / _WINDOWS_IN_A_CLASS,
        )
        return {"window_s": next((each for each in _WINDOWS_S if each <= room_s), _WINDOWS_S[-1])}

    def account(self, settings: PersonalKldSettings, target: Target) -> str:
        return "A small network learned from the features whose distributions differed most."

    def seconds(self, workload: Workload, settings: PersonalKldSettings) -> float:
        rows = min(workload.training_windows, settings.max_training_windows)
        folds = workload.folds
        if workload.published:
            rows = min(workload.windows // workload.participants, MOST_PUBLISHED_WINDOWS)
            folds = rows * workload.participants
        training = 2e-8 * folds * (rows + 50) * settings.epochs
        return 3 + 1e-4 * min(workload.channels, 3) * workload.recorded_s + training


DESCRIPTION = PersonalKld()
