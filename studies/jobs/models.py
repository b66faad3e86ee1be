from django.db import models
from django.urls import reverse
from django.utils import timezone

from studies.access.models import Study, User
from studies.files.models import StoredFile


class Queue(models.TextChoices):
    PREPARE = "prepare"
    TRAIN = "train"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"  # bad input; the message says what to change
    ERRORED = "errored"  # our fault; the server's log has the traceback
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
FAULTY = (State.FAILED, State.ERRORED)
ERASED = "were erased when a participant withdrew"  # in the message of a job cancelled so


class Job(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="jobs")
    title = models.TextField()
    task = models.CharField(max_length=200)  # the name of a JobTask
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    # Set on a part of a large job. Researchers see only the whole.
    whole = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)  # only the current one may write
    losses = models.PositiveSmallIntegerField(default=0)  # attempts that died without a word
    lease_until = models.DateTimeField(null=True)  # none while it waits for its parts

    progress = models.FloatField(default=0)
    activity = models.TextField(blank=True)
    curves = models.JSONField(default=dict)
    message = models.TextField(blank=True)
    result_url = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.study.slug, self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def state_label(self) -> str:
        erased = self.state == State.CANCELLED and ERASED in self.message
        return "Erased by a withdrawal" if erased else self.get_state_display()

    @property
    def wants_worker(self) -> bool:
        return self.state == State.QUEUED or (self.is_active and self.lease_until is None)

    @property
    def can_retry(self) -> bool:
        return not self.is_active and self.state != State.DONE

    @property
    def elapsed_s(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds()

    @property
    def remaining_s(self) -> float | None:
        """Withheld until enough is done for the pace to mean something."""
        elapsed_s = self.elapsed_s
        if self.state != State.RUNNING or not elapsed_s or elapsed_s < 3 or self.progress < 0.05:
            return None
        return elapsed_s * (1 - self.progress) / self.progress


class LogLine(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class PartAnswer(models.Model):
    """What a part found, kept until its whole job ends."""

    part = models.OneToOneField(Job, models.CASCADE, related_name="+")
    file = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")

    def __str__(self) -> str:
        return f"The answer of job {self.part_id}"


class Heartbeat(models.Model):
    """A worker's or a sweeper's sign of life."""

    class Role(models.TextChoices):
        WORKER = "worker"
        SWEEPER = "sweeper"

    role = models.CharField(max_length=10, choices=Role)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    queues = models.JSONField(default=list)
    slots = models.PositiveIntegerField(default=0)  # how many jobs it runs at once
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["-role", "host", "pid"]

    def __str__(self) -> str:
        return f"{self.role} {self.pid} on {self.host}"
