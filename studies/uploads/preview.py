"""What was seen in a set of like files, for its form and its picture."""

from collections import Counter
from typing import Any

from pydantic import BaseModel


class SeenColumn(BaseModel):
    name: str
    examples: list[str]
    guess: str = ""  # its likely meaning; for an attribute, empty if it identifies people


class SeenChannel(BaseModel):
    name: str  # in the file
    kind: str
    unit: str
    rate_hz: float | None


class SeenDimension(BaseModel):
    lowest: float
    highest: float
    scale: tuple[float, float] | None = None
    open: bool = False  # nobody has said what its scale is
    assumed: tuple[float, float] | None = None


class Preview(BaseModel):
    """Of the first file that could be read; channels, dimensions and labels are of them all."""

    name: str = ""
    format: str = ""
    figure: dict[str, Any] | None = None
    rows: list[list[str]] = []  # the first is the header
    time_column: str | None = None
    first_time_s: float = 0
    lacks_rate: bool = False
    channels: list[SeenChannel] = []
    dimensions: dict[str, SeenDimension] = {}
    columns: list[SeenColumn] = []
    must_point: bool = False  # the columns' names cannot be trusted to say what they mean
    lists: list[str] = []  # of a JSON file
    row_kinds: list[tuple[str, str]] = []  # a column and a value that may tell trials' rows
    has_markers: bool = False
    has_lines: bool = False
    labels: dict[str, int] = {}  # of the events that mark trials, with their counts
    notes: list[str] = []

    @property
    def shows_something(self) -> bool:
        return bool(self.figure or self.rows or self.columns)

    def widen(self, other: "Preview") -> None:
        named = {channel.name for channel in self.channels}
        self.channels += [channel for channel in other.channels if channel.name not in named]
        self.labels = dict(Counter(self.labels) + Counter(other.labels))
        for name, new in other.dimensions.items():
            old = self.dimensions.setdefault(name, new)
            old.lowest, old.highest = min(old.lowest, new.lowest), max(old.highest, new.highest)
            old.open |= new.open

    @property
    def lacks_scale(self) -> bool:
        return any(seen.open for seen in self.dimensions.values())
