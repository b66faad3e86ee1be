"""What a method reports, as plain data. Pages, reports and exports draw these and nothing else."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Cell = str | int | float | None
# Percentages are held as fractions. A score has three decimals, however small it is.
Format = Literal["text", "integer", "number", "score", "percent"]
Size = Literal["small", "third", "half", "full"]  # of the page's width; small is a quarter
Colour = Literal["valence", "arousal", "model", "muted", "warning", "clip", "clip_time"]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SignalPlace(_Data):
    """A place in the raw signals that a click on a point opens."""

    participant: str
    visit: str
    time_s: float


class Axis(_Data):
    label: str = ""  # with its unit
    format: Format = "number"
    log: bool = False
    limits: tuple[float, float] | None = None


class ChartSeries(_Data):
    name: str
    mark: Literal["line", "points", "line+points", "bars", "box"]
    x: list[Cell]
    y: list[float | None]  # for a box, the observations, each with its category in `x`
    low: list[float | None] | None = None  # a band round a line, or error bars
    high: list[float | None] | None = None
    labels: list[str] | None = None  # shown on hover
    moments: list[SignalPlace] | None = None
    colour: Colour | None = None
    dashed: bool = False
    faint: bool = False  # a crowd of single people behind their mean


class Guide(_Data):
    """A reference line across a chart."""

    axis: Literal["x", "y"]
    value: float
    label: str = ""


class _Block(_Data):
    title: str
    note: str = ""
    individual: bool = False  # shows single people's codes or values, so guests do not get it


class Text(_Block):
    type: Literal["text"] = "text"
    text: str
    warning: bool = False


class Table(_Block):
    type: Literal["table"] = "table"
    columns: list[Axis]
    rows: list[list[Cell]]


class Chart(_Block):
    type: Literal["chart"] = "chart"
    x: Axis
    y: Axis
    series: list[ChartSeries]
    guides: list[Guide] = []
    bars: Literal["group", "overlay", "stack"] = "group"
    horizontal: bool = False  # draws `x` down the side, for long category names
    size: Size = "half"


class Heatmap(_Block):
    type: Literal["heatmap"] = "heatmap"
    x: Axis
    y: Axis
    z: Axis
    columns: list[Cell]
    rows: list[Cell]
    values: list[list[float | None]]
    size: Size = "half"


Block = Annotated[Text | Table | Chart | Heatmap, Field(discriminator="type")]


class Section(_Data):
    title: str
    blocks: list[Block]
    participant: str | None = None  # set: it belongs on that person's page
    leads: bool = False  # answers the method's own question, so it comes before the scores


class Track(_Data):
    """A curve or a set of marks for a visit's timeline, such as a model's inner state."""

    participant: str
    visit: str
    name: str
    times_s: list[float]
    values: list[float | None]
    mark: Literal["line", "points"] = "line"
