import io

import numpy as np
from django.core.validators import MaxValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from processing.signals import Floats
from studies.access.models import Study, StudyRows
from studies.catalog.models import Participant, Stimulus, Trial, Visit

DEFAULT_CONSENT = """\
You will watch some videos and show, as you watch, how they make you feel. Some may be upsetting.

We record your ratings, when you gave them, and whether you used touch, a mouse, a keyboard or a \
gamepad. They are kept under a code, not your name, and are used for research.

Taking part is your choice. You can stop at any time by closing this page, and you can ask the \
person who sent you the link to erase your data."""


class RatingTask(models.Model):
    """What participants are asked to do."""

    class Control(models.TextChoices):
        JOYSTICK = "joystick", "Joystick: valence across, arousal up"
        SLIDER = "slider", "Slider: one dimension"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="rating_tasks")
    name = models.CharField(max_length=100, default="Video ratings")
    videos = models.ManyToManyField(Stimulus, related_name="+")
    consent_text = models.TextField(max_length=20_000, default=DEFAULT_CONSENT)
    control = models.CharField(max_length=10, choices=Control, default=Control.JOYSTICK)
    dimension = models.CharField(max_length=40, default="intensity")
    low_label = models.CharField(max_length=24, default="Not at all")
    high_label = models.CharField(max_length=24, default="Extremely")
    starts_in_middle = models.BooleanField(default=False)
    gap_s = models.PositiveSmallIntegerField(default=10, validators=[MaxValueValidator(600)])
    rate_after = models.BooleanField(default=False)
    colour_frame = models.BooleanField(default=True)

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection:task", args=[self.study.slug, self.pk])

    @property
    def is_slider(self) -> bool:
        return self.control == self.Control.SLIDER

    @property
    def scales(self) -> list[tuple[str, str, str]]:
        """Each dimension, with the words at its low and high ends."""
        if self.is_slider:
            return [(self.dimension, self.low_label, self.high_label)]
        return [("valence", "Unpleasant", "Pleasant"), ("arousal", "Calm", "Excited")]

    @property
    def dimensions(self) -> list[str]:
        return [dimension for dimension, _, _ in self.scales]

    @property
    def begun(self) -> bool:
        return self.pk is not None and self.links.exclude(consented_at=None).exists()


class RatingLink(models.Model):
    """One participant's way into a task, and the record of their consent."""

    class Stop(models.TextChoices):
        DECODING = "decoding", "their browser cannot play the video"
        PLAYBACK = "playback", "the video stopped playing"
        REFUSED = "refused", "the server refused their ratings, or the next video"
        OTHER = "other", "the page met a fault"

    STUDY_PATH = "participant__study"
    task = models.ForeignKey(RatingTask, models.CASCADE, related_name="links")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="rating_links")
    # None once revoked.
    token_digest = models.CharField(max_length=64, unique=True, null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    consented_at = models.DateTimeField(null=True)
    agreed_text = models.TextField(blank=True)
    # They had earlier data without consent, which agreeing to a rating task cannot give.
    task_only = models.BooleanField(default=False)
    order_number = models.PositiveIntegerField(null=True)  # their row of the Latin square
    practised = models.BooleanField(default=False)
    heard_at = models.DateTimeField(null=True)
    stopped_by = models.CharField(max_length=10, choices=Stop, default="")  # until they get further
    visit = models.ForeignKey(Visit, models.SET_NULL, null=True, related_name="+")

    objects = StudyRows.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "participant"], name="one_rating_link")
        ]

    def __str__(self) -> str:
        return f"Link for {self.participant}"

    @property
    def closed_because(self) -> str:
        if self.token_digest is None:
            return "Revoked"
        if self.expires_at <= timezone.now():
            return "Expired"
        given = self.task_only or self.participant.consent == Participant.Consent.GIVEN
        if self.consented_at and not given:
            return "Consent taken back"
        return ""


class Viewing(models.Model):
    """One video in one participant's order, as their browser has reported it so far."""

    STUDY_PATH = "link__participant__study"
    link = models.ForeignKey(RatingLink, models.CASCADE, related_name="viewings")
    number = models.PositiveSmallIntegerField()  # from 1
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, related_name="viewings")
    # Its first. After an interruption, the visit has more of the same stimulus.
    trial = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")
    # .npy, whose header versions it. Columns: video time, Unix time, then each dimension.
    packed_samples = models.BinaryField(null=True)
    rated_s = models.FloatField(default=0)
    started_at = models.DateTimeField(null=True)
    clock_offset_s = models.FloatField(null=True)  # the server's clock minus the browser's
    clock_error_s = models.FloatField(null=True)
    stalls = models.JSONField(default=list)  # of {at_s, length_s, cause}
    devices = models.JSONField(default=list)
    ended = models.BooleanField(default=False)
    overall = models.JSONField(default=list)  # the rating given afterwards, for each dimension
    finished = models.BooleanField(default=False)

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["link", "number"], name="one_viewing")]

    def __str__(self) -> str:
        return f"Video {self.number}"

    @property
    def samples(self) -> Floats | None:
        return np.load(io.BytesIO(self.packed_samples)) if self.packed_samples else None

    def hold(self, samples: Floats) -> None:
        np.save(buffer := io.BytesIO(), samples.astype("<f8"))
        self.packed_samples, self.rated_s = buffer.getvalue(), float(samples[-1, 0])

    @property
    def interrupted(self) -> bool:
        return self.trial is not None and self.trial.duration_s < self.rated_s
