import io
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.db import models
from django.urls import reverse

from processing.study import Scale
from studies.access.models import Study, StudyRows, User
from studies.catalog.models import CODE_LENGTH, Visit
from studies.files.folders import study_folder
from studies.jobs.models import Job
from studies.recordings.models import RatingFile

if TYPE_CHECKING:
    from processing.readers import ratings_trace


class Batch(models.Model):
    """Files that were dropped together and are not yet part of the study."""

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    receiving = models.BooleanField(default=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # its latest
    touched_at = models.DateTimeField(auto_now=True)

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return f"Upload {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("intake:review", args=[self.study.slug, self.pk])

    @property
    def folder(self) -> Path:
        """Readers go by names and folders, so the files lie here as they did for the sender."""
        return study_folder(self.study_id) / "uploads" / str(self.pk) / "upload"

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.is_active


class Upload(models.Model):
    """One file on its way. The length of what is on disk says how much has arrived."""

    STUDY_PATH = "batch__study"
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="uploads")
    name = models.TextField()  # with its folders
    size = models.PositiveBigIntegerField()
    modified = models.BigIntegerField()  # the sender's stamp, which tells a changed file apart

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["batch", "name"], name="one_upload")]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return self.batch.folder / self.name

    @property
    def received(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    @property
    def complete(self) -> bool:
        return self.received == self.size


class Content(models.TextChoices):
    """What a file holds, in the order in which a batch is added."""

    PARTICIPANTS = "participants", "A list of participants"
    STIMULI = "stimuli", "A list of stimuli"
    MEDIA = "media", "Videos and pictures"
    TRIALS = "trials", "A list of trials"
    RECORDING = "recording", "Recordings"
    EVENTS = "events", "Events or markers"
    RATINGS = "ratings", "Ratings"
    NOTHING = "nothing", "Nothing to add"


PERSONAL = (Content.RECORDING, Content.EVENTS, Content.RATINGS)


class FileSet(models.Model):
    """A batch's like files, which share one preview and one set of corrections."""

    STUDY_PATH = "batch__study"
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="file_sets")
    content = models.CharField(max_length=20, choices=Content)
    columns = models.JSONField(default=list)  # a table's header
    answers = models.JSONField(default=dict)  # of `Answers`
    preview = models.JSONField(default=dict)  # of `Preview`

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return self.get_content_display()


class Item(models.Model):
    """A file, or the files of one recording, and where it is to go."""

    STUDY_PATH = "file_set__batch__study"
    file_set = models.ForeignKey(FileSet, models.CASCADE, related_name="items")
    name = models.TextField()
    files = models.JSONField()  # within the batch; the first is the one to open
    summary = models.TextField(blank=True)
    problem = models.TextField(blank=True)
    repeats = models.TextField(blank=True)  # which known file has the same bytes
    started_at = models.DateTimeField(null=True)
    people = models.JSONField(default=list)  # the codes that its own rows name
    stimuli = models.JSONField(default=list)

    wanted = models.BooleanField(default=True)
    participant = models.CharField(max_length=CODE_LENGTH, blank=True)
    visit = models.CharField(max_length=CODE_LENGTH, blank=True)
    stimulus = models.CharField(max_length=CODE_LENGTH, blank=True)

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def paths(self) -> list[Path]:
        return [self.file_set.batch.folder / name for name in self.files]

    @property
    def obstacle(self) -> str:
        """Why it cannot be added yet."""
        content = self.file_set.content
        if self.problem:
            return self.problem
        if content in PERSONAL and not (self.participant or self.people):
            return "Say whose it is."
        if content == Content.MEDIA and not self.stimulus:
            return "Say which stimulus it shows."
        return ""


class KeptRatings(models.Model):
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

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def from_file(cls, visit: Visit, file: "ratings_trace.RatingFile") -> "KeptRatings":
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
            visit=visit, name=file.name, traces=traces, samples=buffer.getvalue(), emotions=emotions
        )

    def file(self) -> "ratings_trace.RatingFile":
        from processing.readers import ratings_trace

        emotions = tuple(ratings_trace.EmotionLabel("", *label) for label in self.emotions)
        return ratings_trace.RatingFile(self.name, "", tuple(self._traces()), emotions)

    def _traces(self) -> Iterator["ratings_trace.Trace"]:
        from processing.readers.ratings_trace import Trace
        from processing.readers.times import Clock

        with np.load(io.BytesIO(self.samples)) as arrays:
            for facts, (values, *times) in zip(self.traces, arrays.values(), strict=True):
                scale = facts["scale"] and Scale(*facts["scale"])
                times_s = times[0] + self.offset_s if times else None
                trace = Trace(facts["dimension"], values, times_s, scale, Clock[facts["clock"]])
                yield replace(trace, stimulus=facts["stimulus"], rater=facts["rater"])
