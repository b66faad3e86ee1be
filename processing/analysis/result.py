"""What an analysis leaves: things to read, numbers for programs, and the rows behind them."""

import math
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel

from processing.findings import Section

Columns = dict[str, NDArray[Any]]
TABLE_FILE = "trials.csv"  # as the R script knows the trial table


class AnalysisReport(BaseModel, frozen=True):
    version: int = 1
    title: str
    sentences: list[str]  # paragraphs for a Results section
    warnings: list[str] = []
    sections: list[Section]
    methods: dict[str, str]  # paragraphs, by heading
    references: list[str] = []
    script: str = ""  # in R, on the trial table
    numbers: dict[str, Any]  # what `analyse --json` prints
    measures: list[str]  # the keys of those read
    attributes: list[str] = []  # those tested
    groups: dict[str, list[list[str]]]  # for each measure, the people whose means it gives
    fewest_people: int  # behind any figure that is not marked individual

    @property
    def measures_pupil(self) -> bool:
        return any(key.startswith("pupil") for key in self.measures)


@dataclass(frozen=True, eq=False)
class AnalysisResult:
    report: AnalysisReport
    trials: Columns


def as_json(value: Any) -> Any:
    """Dataclasses become dictionaries, and NaN None."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
