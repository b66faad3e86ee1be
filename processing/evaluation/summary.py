"""The small part of a result: what list and result pages need, as plain JSON."""

from typing import Any

from pydantic import BaseModel

from processing.evaluation.baselines import BASELINES
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.statistics import Estimate, PairedTest, Scores

PREDICTORS = {"model": "Model", **BASELINES}


class PersonSummary(BaseModel, frozen=True):
    participant: str
    windows: int
    scores: dict[str, Scores | None]  # for each of PREDICTORS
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
    scores: dict[str, Scores | None]  # for each of PREDICTORS, means over participants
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
    twin: "Summary | None" = None  # of an `as-published` run: the same under a strict protocol
    others: list["Summary"] = []  # the further targets

    @property
    def headline_score(self) -> float:
        estimate = self.intervals["model"][self.headline]
        assert estimate is not None
        return estimate.mean

    def to_json(self) -> dict[str, Any]:
        """What `run --json` prints. There, `notes` holds the reason for each null baseline."""
        printed = self.model_dump(mode="json", exclude={"meaningless", "twin", "others"})
        return printed | {
            "notes": self.meaningless,
            "remarks": self.notes,
            "twin": self.twin.to_json() if self.twin else None,
            "others": [other.to_json() for other in self.others],
        }
