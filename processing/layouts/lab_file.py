"""What the planner goes by: a lab's files with their answers, and what the study already has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from processing.layouts.answers import Answers, Content
from processing.readers.ratings_trace import ReadRatings
from processing.readers.source import FileGroup
from processing.signals import Event, Floats, Span
from processing.study import Scale, Trial

WHOSE = "Say whose it is."
WHICH_STIMULUS = "Say which stimulus it shows."


class Extent(BaseModel):
    """All that placing a recording needs to know of it."""

    stimulus: str = ""  # if the file holds one piece for each
    started_at: datetime | None = None
    span: Span = (0, 0)
    first_time_s: float = 0
    channels: list[str] = []
    events: list[Event] = []  # those that may mark trials


@dataclass(eq=False)
class LabFile:
    """A file, or the files of one recording. The planner fills in the codes that are empty."""

    group: FileGroup
    place: str  # its path as the researcher knows it
    content: Content
    likeness: str = ""  # the same for files that can share their answers
    answers: Answers = field(default_factory=lambda: Answers.parse({}))
    columns: tuple[str, ...] = ()  # a table's header
    problem: str = ""  # why it holds nothing to add
    participant: str = ""
    visit: str = ""
    stimulus: str = ""
    extents: list[Extent] | None = None  # if it has been read with these answers
    assumed_scales: Mapping[str, Scale] = field(default_factory=dict)  # where it states none

    @property
    def path(self) -> Path:
        return self.group.entry


@dataclass(frozen=True)
class Triggers:
    events: Sequence[Event]  # on the visit clock
    recording: tuple[str, float]  # the name and offset of the one that has them


@dataclass(frozen=True, eq=False)
class KnownVisit:
    participant: str
    name: str
    started_at: datetime | None = None
    trials: tuple[Trial, ...] = ()
    recorded: Span | None = None
    has_dated_recording: bool = False
    # These take reading, so they are asked for only when needed.
    triggers: Callable[[], Triggers | None] = lambda: None
    ratings: Callable[[], Sequence[ReadRatings]] = tuple


@dataclass(frozen=True, eq=False)
class KnownStudy:
    participants: Sequence[str] = ()
    stimuli: Sequence[str] = ()
    visits: Sequence[KnownVisit] = ()
    scales: Mapping[str, Scale] = field(default_factory=dict)
    answers: Mapping[str, Answers] = field(default_factory=dict)  # by the likeness of files
    unscaled: Callable[[str], Sequence[tuple[str, Floats]]] = lambda dimension: ()  # by person
