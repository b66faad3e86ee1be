"""What every study layout is read into, ready to be stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from processing.readers.ratings_trace import ReadRatings
from processing.readers.recording import Recording
from processing.study import Trial


@dataclass(frozen=True)
class PlannedParticipant:
    code: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    consented: bool | None = None  # None: no sheet speaks of consent


@dataclass(frozen=True)
class PlannedStimulus:
    code: str
    title: str = ""
    media: Path | None = None  # a video or a still picture
    intended_emotion: str = ""
    intended_valence: float | None = None  # on the 1-9 scale
    intended_arousal: float | None = None


@dataclass(frozen=True, eq=False)
class PlacedRecording:
    name: str
    recording: Recording
    originals: tuple[Path, ...]  # the files to keep; none of them holds another person's data
    offset_s: float = 0.0  # where the file's start falls on the visit clock


@dataclass(frozen=True, eq=False)
class PlannedVisit:
    participant: str
    name: str
    recordings: tuple[PlacedRecording, ...]
    trials: tuple[Trial, ...]
    started_at: datetime | None = None  # aware; the instant at which the visit clock reads zero
    rating_files: tuple[Path, ...] = ()  # this person's originals, to keep
    notes: tuple[str, ...] = ()  # files that were skipped, and why
    # The uncut traces that the trials' ratings came from, each with its original if it is kept.
    ratings: tuple[tuple[ReadRatings, Path | None], ...] = ()


@dataclass(frozen=True, eq=False)
class StudyPlan:
    layout: str
    participants: tuple[PlannedParticipant, ...]
    stimuli: tuple[PlannedStimulus, ...]
    # Each reads one visit when called with an empty scratch folder, so one is in memory at a time.
    visits: tuple[Callable[[Path], PlannedVisit], ...]
    name: str = ""
    time_zone: str | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
