"""One conclusion for a run, and the controls that it rests on."""

from enum import StrEnum

from pydantic import BaseModel

from processing.confounds import Cause
from processing.evaluation.statistics import CONFIDENCE


class Conclusion(StrEnum):
    BODY = "body"
    DESIGN = "design"
    NONE = "none"


_LABELS = {
    Conclusion.BODY: "The body adds",
    Conclusion.DESIGN: "The design could explain it",
    Conclusion.NONE: "No clear effect",
}


def conclusion_label(conclusion: str | None) -> str:
    """A run from before the controls has no conclusion."""
    return _LABELS[Conclusion(conclusion)] if conclusion else "Not yet checked"


class EqualLengths(BaseModel, frozen=True):
    """The same method on a stretch of every trial. No score: it could not be fitted there."""

    length_s: float
    until_s: float | None = None  # trials that last this long gave their stretch up to then
    first_try_s: float | None = None  # the length of shorter starts, on which it did not hold
    score: float | None = None  # on the headline metric
    p_value: float = 1.0  # as in `Controls`

    @property
    def holds(self) -> bool:
        return self.p_value < 1 - CONFIDENCE

    @property
    def stretch(self) -> str:
        each = f"{self.length_s:.4g} s of every trial"
        if self.until_s is None:
            return f"the first {each}"
        return f"{each} (up to {self.until_s:.4g} s into the longer ones)"


class Controls(BaseModel, frozen=True):
    p_value: float  # that the model agrees with the truth only as far as the schedule explains
    share: float  # of its agreement with the truth that the schedule leaves unexplained
    equal_lengths: EqualLengths | None = None  # only where the conclusion turned on it
    cause: Cause | None = None  # of a `design` conclusion
