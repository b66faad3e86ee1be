from datetime import date
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse
from django.utils import timezone

from studies.access.models import Study, StudyRows, User
from studies.analyses.models import Analysis
from studies.catalog.models import Stimulus
from studies.runs.models import Run, Series


class ShareLink(models.Model):
    """Lets whoever holds its address read the chosen analyses, runs, sweeps and video pages."""

    class State(models.TextChoices):
        OPEN = "open"
        SUSPENDED = "suspended"
        EXPIRED = "expired"
        REVOKED = "revoked"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="share_links")
    label = models.CharField(max_length=100)  # for the owners; guests never see it
    token_digest = models.CharField(max_length=64, unique=True)
    password_hash = models.CharField(max_length=256, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    suspended_at = models.DateTimeField(null=True)
    is_remembered = models.BooleanField(default=False)  # version 1 kept no `SeenMeans`

    analyses = models.ManyToManyField(Analysis, related_name="share_links", blank=True)
    runs = models.ManyToManyField(Run, related_name="share_links", blank=True)
    series = models.ManyToManyField(Series, related_name="share_links", blank=True)
    stimuli = models.ManyToManyField(Stimulus, related_name="share_links", blank=True)
    with_media = models.BooleanField(default=False)
    with_small_groups = models.BooleanField(default=False)
    with_individuals = models.BooleanField(default=False)

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("sharing:link", args=[self.study.slug, self.pk])

    @property
    def state(self) -> State:
        if self.revoked_at:
            return self.State.REVOKED
        if self.expires_at <= timezone.now():
            return self.State.EXPIRED
        return self.State.SUSPENDED if self.suspended_at else self.State.OPEN

    @property
    def last_day(self) -> date:
        return self.expires_at.astimezone(ZoneInfo(self.study.time_zone)).date()

    @property
    def additions(self) -> list[str]:
        chosen = {
            "videos and pictures": self.with_media,
            "small groups": self.with_small_groups,
            "single participants": self.with_individuals,
        }
        return [name for name, added in chosen.items() if added]


class SharedVideo(models.Model):
    """Whose data a link's page for one video shows. It outlives unticking, as guests remember."""

    STUDY_PATH = "link__study"
    link = models.ForeignKey(ShareLink, models.CASCADE, related_name="videos")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="+")
    pin = models.JSONField()  # a `VideoPin`
    as_of = models.DateTimeField(default=timezone.now)

    objects = StudyRows.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["link", "stimulus"], name="one_shared_video")
        ]

    def __str__(self) -> str:
        return f"{self.stimulus} on {self.link}"


class SeenMeans(models.Model):
    """Means that have left the study. They outlive their link or report, as guests remember."""

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="seen_means")
    subject = models.CharField(max_length=64)  # a digest of what they are means of
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, null=True, related_name="+")
    source = models.CharField(max_length=64)  # a digest of the result or curve that gave them
    arrays = models.BinaryField()  # a `GroupMeans`

    objects = StudyRows.as_manager()

    class Meta:
        indexes = [models.Index(fields=["study", name]) for name in ("subject", "source")]

    def __str__(self) -> str:
        return self.subject


class LinkEvent(models.Model):
    """What a guest did, or a change of password. Nothing is kept about who a guest was."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        WRONG_PASSWORD = "wrong password", "Wrong password"
        NEW_PASSWORD = "new password", "Password changed"

    STUDY_PATH = "link__study"
    link = models.ForeignKey(ShareLink, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    at = models.DateTimeField(default=timezone.now)

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["-at"]

    def __str__(self) -> str:
        return self.get_kind_display()
