from django.core.validators import MinValueValidator
from django.db import models

from studies.access.models import StudyRows, User
from studies.catalog.models import Stimulus


class Note(models.Model):
    """What a member attaches to a time in a video."""

    STUDY_PATH = "stimulus__study"
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="%(class)ss")
    start_s = models.FloatField(validators=[MinValueValidator(0)])
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StudyRows.as_manager()

    class Meta:
        abstract = True
        ordering = ["start_s", "pk"]


class Scene(Note):
    name = models.CharField(max_length=80)
    end_s = models.FloatField()

    def __str__(self) -> str:
        return self.name


class Comment(Note):
    text = models.TextField(max_length=2000)

    def __str__(self) -> str:
        return self.text
