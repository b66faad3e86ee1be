from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from processing.analysis import question_named
from processing.analysis.result import AnalysisReport
from processing.analysis.settings import AnalysisSettings
from processing.evaluation.renaming import Renaming
from studies.access.models import Study, StudyRows
from studies.catalog.models import Participant
from studies.files.models import StoredFile
from studies.jobs.models import Job


class Analysis(models.Model):
    STUDY_PATH = "study"
    study = models.ForeignKey(Study, models.CASCADE, related_name="analyses")
    number = models.PositiveIntegerField()  # counts within the study
    question = models.CharField(max_length=20)
    settings = models.JSONField()  # with every default filled in
    title = models.TextField()
    job = models.OneToOneField(Job, models.CASCADE, related_name="analysis")
    created_at = models.DateTimeField(auto_now_add=True)
    was_erased = models.BooleanField(default=False)  # by a withdrawal

    # The job fills in the rest.
    reads = models.JSONField(default=list)  # the parts of its inputs that can change its result
    result = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")  # JSON
    trials = models.ForeignKey(StoredFile, models.RESTRICT, null=True, related_name="+")  # Parquet

    objects = StudyRows.as_manager()

    class Meta:
        ordering = ["-number"]
        verbose_name_plural = "analyses"
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_analysis_number")
        ]

    def __str__(self) -> str:
        return f"Analysis {self.number}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("analyses:analysis", args=[self.study.slug, self.pk])

    @property
    def parsed_settings(self) -> AnalysisSettings:
        return question_named(self.question).settings.parse(self.settings)

    @cached_property
    def renaming(self) -> Renaming:
        renamed = self.inputs.exclude(participant=None).exclude(code=models.F("participant__code"))
        return Renaming(dict(renamed.values_list("code", "participant__code")))

    @cached_property
    def report(self) -> AnalysisReport:
        """Of a finished analysis, under today's codes."""
        assert self.result is not None
        stored, now = (
            AnalysisReport.model_validate_json(self.result.path.read_bytes()),
            self.renaming,
        )

        def renamed(value: Any) -> Any:
            if isinstance(value, dict):
                return {
                    k: now.now(v) if k == "participant" else renamed(v) for k, v in value.items()
                }
            return list(map(renamed, value)) if isinstance(value, list) else value

        groups = {key: [[*map(now.now, g)] for g in each] for key, each in stored.groups.items()}
        today = {"sections": now.sections(stored.sections), "numbers": renamed(stored.numbers)}
        return stored.model_copy(update=today | {"groups": groups})


class AnalysisInput(models.Model):
    """What an analysis read of one person. No checksums: it only names them as excluded."""

    STUDY_PATH = "analysis__study"
    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="inputs")
    participant = models.ForeignKey(
        Participant, models.SET_NULL, null=True, related_name="analysis_inputs"
    )
    code = models.TextField()
    checksums = models.JSONField()

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return self.code
