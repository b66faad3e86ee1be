import hashlib
import io
from collections.abc import Iterable

import numpy as np
from django.db import models

from processing.alignment.placement import Placement, Time
from processing.arrays import open_array
from processing.kinds import Kind
from processing.signals import Edits, Signal
from processing.study import Rating, Scale
from studies.access.models import User
from studies.access.revisions import StudyData
from studies.catalog.models import Trial, Visit
from studies.files.models import StoredFile

OVERALL = " overall"  # ends the name of a single value that stands beside a trace


class Recording(StudyData):
    """One device's file. Its own times are kept, and placed on the visit clock when read."""

    STUDY_PATH = "visit__participant__study"
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="recordings")
    name = models.TextField()
    format = models.CharField(max_length=60)
    originals = models.ManyToManyField(StoredFile, related_name="recordings")
    started_at = models.CharField(max_length=40, blank=True)  # ISO 8601; may lack a zone
    events = models.JSONField(default=list)  # of processing.signals.Event's fields
    notes = models.JSONField(default=list)
    first_time_s = models.FloatField(default=0)  # what a table's time column starts at
    offset_s = models.FloatField(default=0)
    drift_ppm = models.FloatField(default=0)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def placement(self) -> Placement:
        return Placement(self.offset_s, self.drift_ppm)

    def visit_time(self, file_time_s: Time) -> Time:
        return self.placement.to_visit(file_time_s)

    def file_time(self, visit_time_s: Time) -> Time:
        return self.placement.to_file(visit_time_s)


class Channel(StudyData):
    STUDY_PATH = "recording__visit__participant__study"
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="channels")
    name = models.TextField()
    kind = models.CharField(max_length=20, choices=[(kind.value, kind.label) for kind in Kind])
    unit = models.TextField(blank=True)
    rate_hz = models.FloatField()
    start_s = models.FloatField()  # on the recording's own clock
    samples = models.PositiveBigIntegerField()
    array = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")
    excluded_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def span_s(self) -> tuple[float, float]:
        """Where it starts and ends on the visit clock."""
        place = self.recording.visit_time
        return place(self.start_s), place(self.start_s + self.samples / self.rate_hz)

    def signal(self) -> Signal:
        """On the visit clock, with the reviewers' edits. Prefetch `edits` when reading many."""
        signal = Signal(
            name=self.name,
            kind=Kind(self.kind),
            unit=self.unit,
            rate_hz=self.rate_hz,
            values=open_array(self.array.path),
            start_s=self.start_s,
            edits=self._placed(self.edits.all()),
            checksum=self.array.sha256,
        )
        return self.recording.placement.place_signal(signal)

    def _placed(self, edits: Iterable["Edit"]) -> Edits:
        place = self.recording.visit_time
        artefacts: list[tuple[float, float]] = []
        added: list[float] = []
        removed: list[float] = []
        for edit in edits:
            if edit.action == Edit.Action.ARTEFACT:
                artefacts.append((place(edit.from_s), place(edit.to_s)))
                continue
            if edit.action != Edit.Action.ADD_BEAT:
                # Taking back a beat that was added by hand leaves no trace of either edit.
                if place(edit.from_s) in added:
                    added.remove(place(edit.from_s))
                else:
                    removed.append(place(edit.from_s))
            if edit.action != Edit.Action.DELETE_BEAT:
                added.append(place(edit.to_s))
        return Edits(tuple(artefacts), tuple(added), tuple(removed))


class Edit(StudyData):
    """A reviewer's correction. Times are on the recording's own clock, so realigning keeps it."""

    class Action(models.TextChoices):
        ARTEFACT = "artefact", "Marked an artefact"
        ADD_BEAT = "add_beat", "Added a beat"
        MOVE_BEAT = "move_beat", "Moved a beat"
        DELETE_BEAT = "delete_beat", "Deleted a beat"

    STUDY_PATH = "channel__recording__visit__participant__study"
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="edits")
    action = models.CharField(max_length=12, choices=Action)
    from_s = models.FloatField()
    to_s = models.FloatField()  # equal to `from_s` for an added or a deleted beat
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_action_display()


class Annotation(StudyData):
    """A trial's rating on one dimension by one rater: a trace, or a single value.

    Traces are small and are read by the hundred, so unlike signals they live in the row.
    """

    STUDY_PATH = "trial__visit__participant__study"
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="annotations")
    dimension = models.CharField(max_length=120)  # as users name it: “valence overall”
    base_dimension = models.CharField(max_length=120, default="")  # what it rates: “valence”
    rater = models.CharField(max_length=100, blank=True)  # empty: the participant
    scale_low = models.FloatField(null=True)
    scale_high = models.FloatField(null=True)
    value = models.FloatField(null=True)
    first_s = models.FloatField(null=True)
    last_s = models.FloatField(null=True)
    checksum = models.CharField(max_length=64)
    # Last, because SQLite reads through a blob to reach the columns behind it.
    trace = models.BinaryField(null=True)  # .npy, whose header versions it: times, then values

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["trial", "dimension", "rater"], name="one_annotation")
        ]
        # A whole study's scales are listed from this alone.
        indexes = [
            models.Index(fields=["trial", "dimension", "scale_low", "scale_high"], name="scales")
        ]

    def __str__(self) -> str:
        return self.dimension

    @classmethod
    def from_rating(cls, trial: Trial, rating: Rating) -> "Annotation":
        row = cls(trial=trial, dimension=rating.dimension, rater=rating.rater)
        row.base_dimension = rating.dimension.removesuffix(OVERALL)  # as an export may come back
        if rating.scale:
            row.scale_low, row.scale_high = float(rating.scale.low), float(rating.scale.high)
        if rating.times_s is None:
            row.value = float(rating.values[0])
        else:
            np.save(buffer := io.BytesIO(), np.array([rating.times_s, rating.values], "<f8"))
            row.trace = buffer.getvalue()
            row.first_s, row.last_s = float(rating.times_s[0]), float(rating.times_s[-1])
        row.checksum = hashlib.sha256(row.trace or repr(row.value).encode()).hexdigest()
        return row

    @property
    def scale(self) -> Scale | None:
        if self.scale_low is None or self.scale_high is None:
            return None
        return Scale(self.scale_low, self.scale_high)

    def rating(self) -> Rating:
        if self.trace is None:
            return Rating(self.dimension, np.array([self.value]), None, self.scale, self.rater)
        times_s, values = np.load(io.BytesIO(self.trace))
        return Rating(self.dimension, values, times_s, self.scale, self.rater)


class RatingFile(StudyData):
    """The untouched original of one person's ratings."""

    STUDY_PATH = "visit__participant__study"
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="rating_files")
    file = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")

    def __str__(self) -> str:
        return self.file.name
