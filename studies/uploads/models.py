from pathlib import Path
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse

from studies.access.models import Study, StudyRows, User
from studies.catalog.models import CODE_LENGTH
from studies.files.folders import study_folder
from studies.jobs.models import Job

if TYPE_CHECKING:
    pass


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
        return reverse("uploads:preview", args=[self.study.slug, self.pk])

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
