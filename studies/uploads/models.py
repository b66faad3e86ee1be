from pathlib import Path

from django.db import models
from django.urls import reverse

from processing.layouts.answers import PERSONAL, Answers, Content
from processing.layouts.lab_file import WHICH_STIMULUS, WHOSE, Extent, LabFile
from processing.readers.source import FileGroup
from studies.access.models import Study, StudyRows, User
from studies.catalog.models import CODE_LENGTH
from studies.files.folders import study_folder
from studies.jobs.models import Job


class Batch(models.Model):
    """Files that were dropped together and are not yet part of the study."""

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    receiving = models.BooleanField(default=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # its latest
    notes = models.JSONField(default=list)  # what adding it would assume, replace or leave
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


CONTENTS = {
    Content.PARTICIPANTS.value: "A list of participants",
    Content.STIMULI.value: "A list of stimuli",
    Content.MEDIA.value: "Videos and pictures",
    Content.TRIALS.value: "Trials",
    Content.RECORDING.value: "Recordings",
    Content.EVENTS.value: "Events or markers",
    Content.RATINGS.value: "Ratings",
    Content.NOTHING.value: "Nothing to add",
}


class KeptAnswers(models.Model):
    """What was said of a study's files, for the next ones like them."""

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="kept_answers")
    likeness = models.CharField(max_length=64)
    answers = models.JSONField()  # of `Answers`

    objects = StudyRows.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "likeness"], name="one_answer")]

    def __str__(self) -> str:
        return f"Answers {self.likeness[:8]}"


class FileSet(models.Model):
    """A batch's like files, which share one preview and one set of corrections."""

    STUDY_PATH = "batch__study"
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="file_sets")
    content = models.CharField(max_length=20, choices=CONTENTS)
    likeness = models.CharField(max_length=64, blank=True)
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
    problem = models.TextField(blank=True)  # with reading it
    question = models.TextField(blank=True)  # about where it goes
    repeats = models.TextField(blank=True)  # which known file has the same bytes
    extents = models.JSONField(null=True)  # of `Extent`, for a recording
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
    def obstacle(self) -> str:
        """Why it cannot be added yet."""
        content = self.file_set.content
        if self.problem or self.question:
            return self.problem or self.question
        if content in PERSONAL and not (self.participant or self.people):
            return WHOSE
        return WHICH_STIMULUS if content == Content.MEDIA and not self.stimulus else ""

    def lab_file(self) -> LabFile:
        file_set = self.file_set
        entry, *companions = (file_set.batch.folder / name for name in self.files)
        return LabFile(
            FileGroup(entry, tuple(companions), self.name),
            self.files[0],
            Content(file_set.content),
            file_set.likeness or str(file_set.pk),
            Answers.parse(file_set.answers),
            tuple(file_set.columns),
            participant=self.participant,
            visit=self.visit,
            stimulus=self.stimulus,
            extents=self.extents and [Extent(**extent) for extent in self.extents],
        )
