from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from processing.codes import CODE_LENGTH
from processing.names import natural_key
from processing.study import INTENDED_SCALE, UNTIMED_BEFORE_S, TrialRole
from studies.access.fields import OrderedJSONField
from studies.access.models import Study
from studies.access.revisions import StudyData
from studies.files.models import StoredFile

_ON_THE_SCALE = [MinValueValidator(INTENDED_SCALE.low), MaxValueValidator(INTENDED_SCALE.high)]


class NaturalKeyField(models.TextField):
    """Follows the row's `code`, so that the database can sort codes as people do."""

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        return natural_key(model_instance.code)  # type: ignore[attr-defined]


class Participant(StudyData):
    class Consent(models.TextChoices):
        GIVEN = "given"
        PENDING = "pending", "Not yet given"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    code = models.CharField(max_length=CODE_LENGTH)
    sort_key = NaturalKeyField(editable=False)
    consent = models.CharField(max_length=10, choices=Consent, default=Consent.GIVEN)
    attributes = OrderedJSONField(default=dict, blank=True)
    excluded_reason = models.TextField(blank=True)
    former_codes = models.JSONField(default=list)  # under which their files may still go

    class Meta:
        ordering = ["sort_key"]
        constraints = [models.UniqueConstraint(fields=["study", "code"], name="one_participant")]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("catalog:participant", args=[self.study.slug, self.pk])


class WithdrawnCode(StudyData):
    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="withdrawn_codes")
    digest = models.CharField(max_length=64)  # so that only the audit log spells the code

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_withdrawn")]

    def __str__(self) -> str:
        return self.digest


class Stimulus(StudyData):
    class Form(models.TextChoices):
        VIDEO = "video"
        SOUND = "sound"
        PICTURE = "picture"
        NONE = "", "No media"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    code = models.CharField(max_length=CODE_LENGTH)
    sort_key = NaturalKeyField(editable=False)
    title = models.TextField(blank=True)
    intended_emotion = models.CharField(max_length=CODE_LENGTH, blank=True)
    intended_valence = models.FloatField(null=True, blank=True, validators=_ON_THE_SCALE)
    intended_arousal = models.FloatField(null=True, blank=True, validators=_ON_THE_SCALE)

    original = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    # A job fills in the rest from the original.
    form = models.CharField(max_length=10, choices=Form, blank=True)
    playable = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    media_type = models.CharField(max_length=40, blank=True)
    poster = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    thumbnails = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    duration_s = models.FloatField(null=True)
    frame_rate_hz = models.FloatField(null=True)

    class Meta:
        ordering = ["sort_key"]
        constraints = [models.UniqueConstraint(fields=["study", "code"], name="one_stimulus")]

    def __str__(self) -> str:
        return self.code


class Visit(StudyData):
    STUDY_PATH = "participant__study"
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="visits")
    name = models.CharField(max_length=CODE_LENGTH)
    started_at = models.DateTimeField(null=True, blank=True)  # when its clock read zero, if known

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["participant", "name"], name="one_visit")]

    def __str__(self) -> str:
        return f"{self.participant}, visit {self.name}"


class Trial(StudyData):
    STUDY_PATH = "visit__participant__study"
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="trials")
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, related_name="trials")
    onset_s = models.FloatField()
    duration_s = models.FloatField()
    resumed_s = models.FloatField(default=0)  # as in `processing.study.Trial`
    condition = models.CharField(max_length=CODE_LENGTH, blank=True)
    role = models.CharField(
        max_length=10,
        choices=[(role.value, role.value.capitalize()) for role in TrialRole],
        default=TrialRole.STIMULUS.value,
    )
    emotion = models.CharField(max_length=CODE_LENGTH, blank=True)  # as felt, not as intended
    excluded_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["onset_s"]
        constraints = [
            models.CheckConstraint(condition=models.Q(duration_s__gt=0), name="trial_has_length")
        ]

    def __str__(self) -> str:
        return (
            f"{self.stimulus} at {self.onset_s:g} s" if self.timed else f"{self.stimulus}, untimed"
        )

    @property
    def timed(self) -> bool:
        return self.onset_s > UNTIMED_BEFORE_S

    @property
    def start_s(self) -> float:
        return self.onset_s + self.resumed_s

    @property
    def end_s(self) -> float:
        return self.onset_s + self.duration_s
