from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from django.db import models
from django.urls import reverse

from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Protocol
from processing.evaluation.renaming import Renaming
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSpec
from processing.evaluation.summary import Summary
from processing.evaluation.targets import Target
from processing.methods import describe
from studies.access.models import Study, StudyRows
from studies.catalog.models import Participant
from studies.files.models import StoredFile
from studies.jobs.models import Job

# Parsing everyone's scores would otherwise be most of the time of a large run's pages.
_parsed_summary = lru_cache(maxsize=32)(Summary.model_validate_json)


class Series(models.Model):
    """Runs that were queued together and are read together."""

    SWEEP = "sweep"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="series")
    kind = models.CharField(max_length=40)  # SWEEP, or the method whose experiment it is
    varied = models.CharField(max_length=100, blank=True)  # a sweep's setting
    title = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("results:series", args=[self.study.slug, self.pk])


class Run(models.Model):
    class Kind(models.TextChoices):
        EVALUATION = "evaluation"
        SELECTION = "selection", "Feature selection"
        APPLICATION = "application", "Applied model"

    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()  # counts within the study
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.EVALUATION)
    method = models.CharField(max_length=40)
    target = models.CharField(max_length=120)
    protocol = models.CharField(max_length=40)
    settings = models.JSONField()  # with every default filled in
    # The run whose model is applied, perhaps in another study, or whose classes are an input.
    source = models.ForeignKey("self", models.SET_NULL, null=True, related_name="derived")
    series = models.ForeignKey(Series, models.SET_NULL, null=True, related_name="runs")
    series_key = models.TextField(blank=True)
    job = models.OneToOneField(Job, models.CASCADE, related_name="run")
    created_at = models.DateTimeField(auto_now_add=True)
    was_erased = models.BooleanField(default=False)  # by a withdrawal; it may have run again since

    # The job fills in the rest.
    versions = models.JSONField(default=dict)
    brief = models.JSONField(default=dict)  # what lists and timelines need of the summary
    result = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    model = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")
    summary_data = models.TextField(blank=True)  # an evaluation's `Summary`, as JSON

    objects = StudyRows.as_manager()
    is_withheld = False  # `consent.for_listing` sets it

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_run_number")]

    def __str__(self) -> str:
        return f"Run {self.number}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("results:run", args=[self.study.slug, self.pk])

    @property
    def title(self) -> str:
        if self.kind == self.Kind.SELECTION:
            return f"Feature selection, {self.target_label.lower()}"
        applied = " applied" if self.kind == self.Kind.APPLICATION else ""
        return f"{describe(self.method).title}{applied}, {self.target_label.lower()}"

    @property
    def source_text(self) -> str:
        """Where its model or its classes come from, if from another run."""
        taken = "The model is" if self.kind == self.Kind.APPLICATION else "The classes are"
        if self.source is None:
            return f"{taken} from a removed run" if self.kind == self.Kind.APPLICATION else ""
        elsewhere = "" if self.source.study_id == self.study_id else " of another study"
        return f"{taken} from run {self.source.number}{elsewhere}"

    @property
    def own_settings(self) -> dict[str, Any]:
        """An applied model stores its training run's too, which say how to read its results."""
        if self.kind == self.Kind.APPLICATION:
            return {name: self.settings[name] for name in ("participants", "channels")}
        return self.settings

    @property
    def target_label(self) -> str:
        return Target.parse(self.target).label

    @property
    def protocol_label(self) -> str:
        return Protocol(self.protocol).label

    @property
    def spec(self) -> RunSpec:
        return RunSpec(self.method, self.target, self.protocol, self.settings)

    @cached_property
    def renaming(self) -> Renaming:
        """What is stored keeps the codes of its day. Whatever reads it gives today's."""
        renamed = self.inputs.exclude(participant=None).exclude(code=models.F("participant__code"))
        return Renaming(dict(renamed.values_list("code", "participant__code")))

    @cached_property
    def summary(self) -> Summary:
        """Of a finished evaluation. Requests share it, so none may alter it."""
        return self.renaming.summary(_parsed_summary(self.summary_data))

    @cached_property
    def loaded(self) -> Result:
        """All of a finished evaluation's stored result."""
        assert self.result is not None
        return self.renaming.result(Result.load(self.result.path))

    def spec_today(self) -> RunSpec:
        """With the chosen participants under the codes that they have now."""
        if not self.settings["participants"]:
            return self.spec
        return replace(self.spec, settings=self.renaming.settings(self.settings))

    @property
    def series_label(self) -> str:
        if self.settings["participants"] and self.series and self.series.varied == "participants":
            return ",".join(self.spec_today().settings["participants"])
        return self.series_key

    @property
    def headline(self) -> str:
        if self.is_withheld or "metric" not in self.brief:
            return ""
        metric = METRICS[self.brief["metric"]]
        return f"{metric.label} {metric.text(self.brief['score'])}"


class RunInput(models.Model):
    """What a run read of one person, as checksums by part, and the code that they had then."""

    STUDY_PATH = "run__study"
    run = models.ForeignKey(Run, models.CASCADE, related_name="inputs")
    participant = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="inputs")
    code = models.TextField()
    checksums = models.JSONField()

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return self.code
