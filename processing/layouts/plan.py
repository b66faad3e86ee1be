"""What every study layout is read into, ready to be stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from processing.errors import InputError
from processing.layouts.lab_file import LabFile
from processing.readers.clocks import Clock
from processing.readers.ratings_trace import ReadRatings
from processing.readers.recording import Recording
from processing.stimulus_content import SpokenLine
from processing.study import Trial


@dataclass(frozen=True)
class Question:
    """Why a file cannot come in as it is, and what would let it."""

    file: str  # its place in the upload
    text: str
    stops: bool = False  # without the file, the study would look complete and be wrong

    def error(self) -> InputError:
        named = PurePosixPath(self.file).name in self.text
        return InputError(self.text if named and self.stops else f"{self.file}: {self.text}")


@dataclass(frozen=True)
class PlannedParticipant:
    code: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    consented: bool | None = None  # None: no sheet speaks of consent


@dataclass(frozen=True)
class PlannedStimulus:
    code: str
    title: str = ""
    media: Path | None = None  # a video, a sound or a still picture
    intended_emotion: str = ""
    intended_valence: float | None = None  # on the 1-9 scale
    intended_arousal: float | None = None
    subtitles_name: str = ""
    lines: tuple[SpokenLine, ...] = ()


@dataclass(frozen=True, eq=False)
class PlacedRecording:
    name: str
    recording: Recording
    originals: tuple[Path, ...]  # the files to keep; none of them holds another person's data
    offset_s: float = 0.0  # where the file's start falls on the visit clock
    by_date: bool = False  # so it follows its date into a visit that the study already has
    source: str = ""  # its place in the upload, as for trials and ratings


@dataclass(frozen=True, eq=False)
class PlannedTrials:
    """The trials that one file gives a visit, and the clock that they are on."""

    trials: tuple[Trial, ...]
    source: str = ""
    clock: Clock = Clock.ELAPSED
    follows: tuple[str, float] | None = None  # the name and offset of the recording that timed them
    replacing: bool = False  # they are the visit's trials again, at new times


class PlannedRatings(NamedTuple):
    """Uncut, as one file gives them for one visit."""

    file: ReadRatings
    original: Path | None  # if it is kept
    source: str = ""
    stimulus: str = ""
    replaces: str = ""  # the name of the visit's ratings that these correct


@dataclass(frozen=True, eq=False)
class PlannedVisit:
    participant: str
    name: str
    recordings: tuple[PlacedRecording, ...]
    trials: tuple[Trial, ...]
    started_at: datetime | None = None  # aware; the instant at which the visit clock reads zero
    rating_files: tuple[Path, ...] = ()  # this person's originals, to keep
    notes: tuple[str, ...] = ()  # files that were skipped, and why
    ratings: tuple[PlannedRatings, ...] = ()
    schedules: tuple[
        PlannedTrials, ...
    ] = ()  # `trials` by their origin, if they have several kinds
    questions: tuple[Question, ...] = ()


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
    questions: tuple[Question, ...] = ()  # each visit may add more, once it is read
    files: tuple[LabFile, ...] = ()  # with the codes that were found for them
    # The visits without their recordings, from the extents that `files` came with.
    rehearsals: tuple[Callable[[], PlannedVisit], ...] = ()
