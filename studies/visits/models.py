import io
from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np
from django.db import models

from processing.alignment.placement import Placement
from processing.alignment.rating_clock import RatedSpan
from processing.errors import InputError
from processing.readers.clocks import Clock
from processing.readers.ratings_trace import EmotionLabel, ReadRatings, Trace
from processing.study import Scale
from studies.access.models import Study
from studies.access.revisions import StudyData
from studies.catalog.models import CODE_LENGTH, Participant, Trial, Visit
from studies.recordings.models import RatingFile, Recording


class Timebase(models.TextChoices):
    """The clocks that are not a recording's."""

    VISIT = "visit"  # seconds from the visit's zero, wherever that is
    DATES = "dates"
    WALL = "wall"  # dates that name no zone, and so are read in the study's
    PLACED = "placed"  # by hand, or nobody knows how
    AUTOMATIC = "automatic"  # for ratings: worked out from what else the visit holds


Anchor = Timebase | int  # or the id of a recording


class Tie(StudyData):
    """The clock that something is on."""

    timebase = models.CharField(max_length=10, choices=Timebase, default=Timebase.PLACED)
    follows = models.ForeignKey(Recording, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True

    @property
    def anchor(self) -> Anchor:
        return self.follows_id or Timebase(self.timebase)

    @anchor.setter
    def anchor(self, anchor: Anchor) -> None:
        if isinstance(anchor, Timebase):
            self.timebase, self.follows_id = anchor, None
        else:
            self.timebase, self.follows_id = Timebase.PLACED, anchor


class TimedTie(Tie):
    """With where, on the visit clock, the times of its file count from."""

    zero_s = models.FloatField(default=0)
    drift_ppm = models.FloatField(default=0)

    class Meta:
        abstract = True

    @property
    def placement(self) -> Placement:
        return Placement(self.zero_s, self.drift_ppm)

    @placement.setter
    def placement(self, placement: Placement) -> None:
        self.zero_s, self.drift_ppm = placement.offset_s, placement.drift_ppm


class RecordingTie(Tie):
    """What a recording was aligned with."""

    STUDY_PATH = "recording__visit__participant__study"
    recording = models.OneToOneField(Recording, models.CASCADE, related_name="tie")

    def __str__(self) -> str:
        return f"Clock of {self.recording}"


class TrialTie(TimedTie):
    STUDY_PATH = "trial__visit__participant__study"
    trial = models.OneToOneField(Trial, models.CASCADE, related_name="tie")

    def __str__(self) -> str:
        return f"Clock of {self.trial}"


class Misfiling(StudyData):
    """That one person's recording once stood under another, whose results may hold it still."""

    STUDY_PATH = "owner__study"
    owner = models.ForeignKey(Participant, models.CASCADE, related_name="misfilings")
    under = models.ForeignKey(Participant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.owner} under {self.under}"


class KeptRule(StudyData):
    """The form that last made a study's trials from events, as it was filled in."""

    STUDY_PATH = "study"
    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    answers = models.JSONField()

    def __str__(self) -> str:
        return f"Trial rule of {self.study}"


class KeptRatings(TimedTie):
    """One person's ratings as a file gave them, whole, to be cut whenever the trials change."""

    STUDY_PATH = "visit__participant__study"
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="kept_ratings")
    original = models.ForeignKey(RatingFile, models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    stimulus = models.CharField(max_length=CODE_LENGTH, blank=True)  # if the researcher named one
    offset_s = models.FloatField(default=0)  # added to its times
    traces = models.JSONField()  # each one's dimension, scale, clock, stimulus and rater
    samples = models.BinaryField()  # .npz, whose headers version it
    emotions = models.JSONField(default=list)  # of [stimulus, emotion]
    notes = models.JSONField(default=list)  # from the latest cut

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def from_file(cls, visit: Visit, file: ReadRatings) -> "KeptRatings":
        arrays = [
            [trace.values] if trace.times_s is None else [trace.values, trace.times_s]
            for trace in file.traces
        ]
        np.savez(buffer := io.BytesIO(), *(np.array(rows, "<f8") for rows in arrays))
        traces = [
            {
                "dimension": trace.dimension,
                "scale": trace.scale and [float(end) for end in astuple(trace.scale)],
                "clock": trace.clock.name,
                "stimulus": trace.stimulus,
                "rater": trace.rater,
            }
            for trace in file.traces
        ]
        emotions = [[label.stimulus, label.emotion] for label in file.emotions]
        return cls(
            visit=visit,
            name=file.name,
            traces=traces,
            samples=buffer.getvalue(),
            emotions=emotions,
            timebase=Timebase.AUTOMATIC,
        )

    @property
    def dated(self) -> bool:
        return any(Clock[trace["clock"]].dated for trace in self.traces)

    def span(self, visit: Visit) -> RatedSpan | None:
        """Without the shift that the researcher gave it. None if it has no times to place."""
        try:
            return RatedSpan.of(self.file(0), visit.started_at, visit.participant.study.time_zone)
        except InputError:
            return None

    def file(self, offset_s: float | None = None) -> ReadRatings:
        emotions = tuple(EmotionLabel("", *label) for label in self.emotions)
        traces = self._traces(self.offset_s if offset_s is None else offset_s)
        return ReadRatings(self.name, "", tuple(traces), emotions)

    def _traces(self, offset_s: float) -> Iterator[Trace]:
        with np.load(io.BytesIO(self.samples)) as arrays:
            for facts, (values, *times) in zip(self.traces, arrays.values(), strict=True):
                scale = facts["scale"] and Scale(*facts["scale"])
                times_s = times[0] + offset_s if times else None
                trace = Trace(facts["dimension"], values, times_s, scale, Clock[facts["clock"]])
                yield replace(trace, stimulus=facts["stimulus"], rater=facts["rater"])
