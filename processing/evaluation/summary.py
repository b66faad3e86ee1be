"""The small part of a result: what list and result pages need, as plain JSON."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from processing.evaluation.audience import AudienceScore
from processing.evaluation.baselines import BASELINES
from processing.evaluation.conclusion import Conclusion, Controls
from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.statistics import Estimate, PairedTest, Scores

PREDICTORS = {"model": "Model", **BASELINES}
# A stored run may predate a baseline.
PredictorScores = Annotated[
    dict[str, Scores | None], AfterValidator(lambda found: dict.fromkeys(PREDICTORS) | found)
]


class PersonSummary(BaseModel, frozen=True):
    participant: str
    windows: int
    scores: PredictorScores
    confusion: list[list[int]] | None


class Summary(BaseModel, frozen=True):
    """Only `per_participant`, `skipped` and `settings` name people, here and in nested ones."""

    method: str
    target: str
    protocol: Protocol
    settings: dict[str, Any]
    told: Told
    channels: list[str]
    classes: list[str]  # empty for a rating
    cuts: list[float]
    scale: tuple[float, float] | None
    windows: int
    participants: int
    headline: str  # the metric that the verdict goes by
    scores: PredictorScores  # means over participants
    sides: dict[str, Scores]
    intervals: dict[str, dict[str, Estimate | None]]  # by predictor or side, then metric
    tests: dict[str, dict[str, PairedTest | None]]  # the model against each baseline and side
    per_participant: list[PersonSummary]
    confusion: list[list[int]] | None  # true class down the side, predicted across
    coverage: float | None  # the share of true ratings inside the predicted intervals
    figures: dict[str, float]  # the method's own, by label
    meaningless: dict[str, str]  # why a baseline's scores are None
    skipped: dict[str, str]  # why a participant, or a part of their data, was not scored
    notes: list[str]
    verdict: str
    beats: dict[str, bool]  # for each baseline with a meaning: is the model clearly better?
    features: list[str] = []  # the keys of the feature table's columns, if the method read one
    at_middle: int = 0  # windows rated exactly where high and low meet
    conclusion: Conclusion | None = None  # None: the run was made before there were controls
    controls: Controls | None = None
    # For a Methods section, as the study was then. Empty unless a lab of version 2 made the run.
    on_exclusions: str = ""
    on_signals: str = ""
    audience: AudienceScore | None = None  # of a rating
    twin: "Summary | None" = None  # of an `as-published` run: the same under a strict protocol
    others: list["Summary"] = []  # the further targets

    @property
    def class_labels(self) -> list[str]:
        """For people to read. Programs get `classes`."""
        high = "middle or high" if self.at_middle else "high"
        return [name.replace("high", high) for name in self.classes]

    @property
    def headline_score(self) -> float:
        estimate = self.intervals["model"][self.headline]
        assert estimate is not None
        return estimate.mean

    @property
    def verdict_today(self) -> str:
        """What pages say. An unchecked run's own verdict may credit the body with the design."""
        if self.conclusion:
            return self.verdict
        metric = METRICS[self.headline]
        return (
            f"{metric.label} is {metric.text(self.headline_score)}. This run has not yet been "
            "checked for order, time and length. Run it again for a conclusion."
        )

    @property
    def audience_verdict(self) -> str:
        if self.audience is None:
            return ""
        below_flat = self.audience.rmse < self.audience.flat_rmse
        doubted = below_flat and self.conclusion is Conclusion.DESIGN
        seen = self.protocol in (Protocol.UNSEEN_PEOPLE, Protocol.AS_PUBLISHED)
        return (
            self.audience.verdict
            + " These videos were in the model’s training." * seen
            + " The study’s design, not the body, may be why." * doubted
        )

    def to_json(self) -> dict[str, Any]:
        """What `run --json` prints. There, `notes` holds the reason for each null baseline."""
        apart = {"meaningless", "twin", "others", "on_exclusions", "on_signals"}
        printed = self.model_dump(mode="json", exclude=apart)
        return printed | {
            "notes": self.meaningless,
            "remarks": self.notes,
            "twin": self.twin.to_json() if self.twin else None,
            "others": [other.to_json() for other in self.others],
        }
