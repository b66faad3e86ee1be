"""What preprocessing leaves for pages to read. All but the settings can be made again."""

from django.db import models

from studies.access.models import Study
from studies.access.revisions import StudyData
from studies.catalog.models import Participant
from studies.files.models import StoredFile
from studies.jobs.models import Job
from studies.recordings.models import Channel


class Preprocessing(StudyData):
    STUDY_PATH = "study"
    study = models.OneToOneField(Study, models.CASCADE, related_name="preprocessing")
    settings = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    # The last job that finished fills in the rest.
    made_with = models.JSONField(null=True)
    made_at = models.DateTimeField(null=True)
    columns = models.JSONField(default=list)
    withheld = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Preprocessing of {self.study}"


class FeatureRows(StudyData):
    """One person's part of the feature table."""

    STUDY_PATH = "participant__study"
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="+")
    checksums = models.JSONField()  # of what was read
    trials = models.JSONField()
    missing = models.JSONField()  # why values are absent
    windows = models.PositiveIntegerField()
    # .npy, whose header versions it: each window's trial, start and end, then a row a feature.
    file = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")

    def __str__(self) -> str:
        return f"Features of {self.participant}"


class Review(StudyData):
    """How one channel came out of cleaning. Times are on the recording's own clock."""

    STUDY_PATH = "channel__recording__visit__participant__study"
    channel = models.OneToOneField(Channel, models.CASCADE, related_name="review")
    key = models.CharField(max_length=64)  # of all that it depends on
    score = models.FloatField()
    worst_s = models.FloatField()
    reason = models.TextField(blank=True)  # what is wrong at the worst place
    problem = models.TextField(blank=True)  # why nothing can be measured
    added_beats_s = models.JSONField()  # the edits that its layers already hold
    removed_beats_s = models.JSONField()

    def __str__(self) -> str:
        return f"Review of {self.channel}"


class Layer(StudyData):
    """One thing that the viewer draws, in a file that is read by time range."""

    class Form(models.TextChoices):
        # In the format of processing.arrays.
        CLEANED = "cleaned"
        CURVE = "curve"
        QUALITY = "quality"
        # .npy: times in order or, for flags, a row of starts and a row of ends.
        BEATS = "beats"
        MARKS = "marks"
        FLAGS = "flags"

    STUDY_PATH = "review__channel__recording__visit__participant__study"
    review = models.ForeignKey(Review, models.CASCADE, related_name="layers")
    form = models.CharField(max_length=10, choices=Form)
    name = models.CharField(max_length=40, blank=True)  # cleaning's key, such as "heart_rate"
    label = models.TextField()
    unit = models.TextField(blank=True)
    rate_hz = models.FloatField(default=0)
    start_s = models.FloatField(default=0)
    file = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.label
