"""What a researcher says about a set of like files, and what was seen in them."""

from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from processing.readers.recording import ReadOptions

Rated = TypeVar("Rated", bound=Any)  # a Trace or a Rating


class Answers(ReadOptions):
    """Channels and dimensions go by the names that they have in the file."""

    zero: Literal["first row", "time column"] = "first row"
    dimensions: dict[str, str] = {}  # new names
    scales: dict[str, tuple[float, float]] = {}
    unbounded: tuple[str, ...] = ()
    rater: str = ""

    def restated(self, ratings: tuple[Rated, ...]) -> tuple[Rated, ...]:
        return tuple(
            replace(rating, dimension=self.dimensions.get(rating.dimension, rating.dimension))
            for rating in ratings
            if rating.dimension not in self.skip
        )


class SeenChannel(BaseModel):
    name: str
    kind: str
    unit: str
    rate_hz: float | None


class SeenDimension(BaseModel):
    lowest: float
    highest: float
    count: int
    scale: tuple[float, float] | None = None
    open: bool = False  # nobody has said what its scale is


class Preview(BaseModel):
    """Of the first file that could be read; `dimensions` is of them all."""

    name: str = ""
    format: str = ""
    figure: dict[str, Any] | None = None
    rows: list[list[str]] = []  # the first is the header
    time_column: str | None = None
    first_time_s: float = 0
    lacks_rate: bool = False
    channels: list[SeenChannel] = []
    dimensions: dict[str, SeenDimension] = {}
    notes: list[str] = []

    @property
    def lacks_scale(self) -> bool:
        return any(seen.open for seen in self.dimensions.values())
