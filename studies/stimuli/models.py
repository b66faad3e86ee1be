from django.db import models

from studies.access.revisions import StudyData
from studies.catalog.models import Stimulus


class MediaContent(StudyData):
    """What a job found in a stimulus's file. It goes when the file is replaced."""

    STUDY_PATH = "stimulus__study"
    stimulus = models.OneToOneField(Stimulus, models.CASCADE, related_name="media_content")
    cuts_s = models.JSONField(default=list)
    packed_curves = models.BinaryField()  # NumPy's .npz
    lines = models.JSONField(default=list)  # of its own subtitle track: start, end and text

    def __str__(self) -> str:
        return f"Content of {self.stimulus}"


class Subtitles(StudyData):
    """From a file of their own. They take the place of the video's track."""

    STUDY_PATH = "stimulus__study"
    stimulus = models.OneToOneField(Stimulus, models.CASCADE, related_name="subtitles")
    name = models.TextField()
    lines = models.JSONField()

    def __str__(self) -> str:
        return self.name
