import io
from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import TYPE_CHECKING

import numpy as np
from django.db import models

from processing.study import Scale
from studies.access.models import StudyRows
from studies.catalog.models import CODE_LENGTH, Visit
from studies.recordings.models import RatingFile

if TYPE_CHECKING:
    from processing.readers import ratings_trace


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
    def from_file(cls, visit: Visit, file: "ratings_trace.ReadRatings") -> "KeptRatings":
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

    def file(self) -> "ratings_trace.ReadRatings":
        from processing.readers import ratings_trace

        emotions = tuple(ratings_trace.EmotionLabel("", *label) for label in self.emotions)
        return ratings_trace.ReadRatings(self.name, "", tuple(self._traces()), emotions)

    def _traces(self) -> Iterator["ratings_trace.Trace"]:
        from processing.readers.ratings_trace import Trace
        from processing.readers.times import Clock

        with np.load(io.BytesIO(self.samples)) as arrays:
            for facts, (values, *times) in zip(self.traces, arrays.values(), strict=True):
                scale = facts["scale"] and Scale(*facts["scale"])
                times_s = times[0] + self.offset_s if times else None
                trace = Trace(facts["dimension"], values, times_s, scale, Clock[facts["clock"]])
                yield replace(trace, stimulus=facts["stimulus"], rater=facts["rater"])
