"""Which tables an archive, a backup or an erasure takes. A test fails for a model not named."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from studies.access.models import Study

Table = type[Model]

# With the tables behind their many-to-many fields.
ARCHIVED = (
    "access.AuditEntry",
    "catalog.Participant",
    "catalog.Stimulus",
    "catalog.Trial",
    "catalog.Visit",
    "collection.RatingLink",
    "collection.RatingTask",
    "collection.Viewing",
    "archives.HeldModel",
    "files.StoredFile",
    "visits.KeptRatings",
    "jobs.Job",
    "jobs.LogLine",
    "quality.FeatureRows",
    "quality.Layer",
    "quality.Preprocessing",
    "quality.Review",
    "recordings.Annotation",
    "recordings.Channel",
    "recordings.Edit",
    "recordings.RatingFile",
    "recordings.Recording",
    "runs.Run",
    "runs.RunInput",
    "runs.Series",
    "screening.Comment",
    "screening.Scene",
)
# Accounts, and who may see what, belong to the lab: a backup has them, an archive does not.
LAB_ONLY = (
    "access.Invitation",
    "access.Membership",
    "access.Study",  # an archive's manifest describes it
    "access.User",
    "api.Token",
    "custody.Erasure",
    "notices.Notice",
    "sharing.LinkEvent",
    "sharing.ShareLink",
)
# In neither: uploads that were never added, exports, and what workers keep while they work.
PASSING = (
    "access.Revision",
    "exports.PreparedDownload",
    "intake.Batch",
    "intake.FileSet",
    "intake.Item",
    "intake.Upload",
    "jobs.Heartbeat",
    "jobs.Unit",
)
# These can hold nothing of a participant.
_IMPERSONAL = (
    "access.Invitation",
    "access.Membership",
    "access.Revision",
    "access.User",
    "api.Token",
    "custody.Erasure",
    "notices.Notice",
    "jobs.Heartbeat",
    "sharing.LinkEvent",
)


def personal_tables() -> list[Table]:
    """With the sessions, where a long message to a user is kept."""
    own = [model for model in own_models() if model._meta.label not in _IMPERSONAL]
    return [*own, apps.get_model("sessions.Session")]


def archived_tables() -> list[Table]:
    return _in_order(map(apps.get_model, ARCHIVED))


def backed_up_tables() -> list[Table]:
    return _in_order(model for model in own_models() if model._meta.label not in PASSING)


def own_models() -> list[Table]:
    return [model for model in apps.get_models() if model.__module__.startswith("studies.")]


def columns(model: Table) -> list[Any]:
    return [field for field in model._meta.fields if field.concrete]


def rows_of(model: Table, study: Study) -> QuerySet[Any]:
    path = "pk" if model is Study else _study_path(model)
    return model._base_manager.filter(**{path: study.pk})


def _study_path(model: Table) -> str:
    if path := getattr(model, "STUDY_PATH", ""):
        return path
    parent = next(field for field in columns(model) if field.is_relation)
    if parent.related_model is Study:
        return parent.name
    return f"{parent.name}__{_study_path(parent.related_model)}"


def _in_order(models: Iterable[Table]) -> list[Table]:
    """Each after those to which it refers."""
    tables = list(models)
    links: list[Any] = [field for model in tables for field in model._meta.many_to_many]
    tables += [field.remote_field.through for field in links]
    needs = {
        model: [
            field.related_model
            for field in columns(model)
            if field.related_model in tables and field.related_model is not model
        ]
        for model in tables
    }
    return list(TopologicalSorter(needs).static_order())
