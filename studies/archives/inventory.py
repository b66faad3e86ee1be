"""Which tables an archive, a backup or an erasure takes. A test fails for a model not named."""

from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import Model, QuerySet

from studies.access.models import Study

Table = type[Model]
Row = dict[str, Any]  # by column

# A table's name in a bundle, which never changes, and the model that holds it today.
ARCHIVED = {
    "access.auditentry": "access.AuditEntry",
    "analyses.analysis": "analyses.Analysis",
    "analyses.analysisinput": "analyses.AnalysisInput",
    "catalog.participant": "catalog.Participant",
    "catalog.stimulus": "catalog.Stimulus",
    "catalog.trial": "catalog.Trial",
    "catalog.visit": "catalog.Visit",
    "catalog.withdrawncode": "catalog.WithdrawnCode",
    "collection.ratinglink": "collection.RatingLink",
    "collection.ratingtask": "collection.RatingTask",
    "collection.viewing": "collection.Viewing",
    "custody.heldmodel": "archives.HeldModel",
    "files.storedfile": "files.StoredFile",
    "intake.keptanswers": "intake.KeptAnswers",
    "intake.keptratings": "visits.KeptRatings",
    "jobs.job": "jobs.Job",
    "jobs.logline": "jobs.LogLine",
    "quality.featurerows": "quality.FeatureRows",
    "quality.layer": "quality.Layer",
    "quality.preprocessing": "quality.Preprocessing",
    "quality.review": "quality.Review",
    "recordings.annotation": "recordings.Annotation",
    "recordings.channel": "recordings.Channel",
    "recordings.edit": "recordings.Edit",
    "recordings.ratingfile": "recordings.RatingFile",
    "recordings.recording": "recordings.Recording",
    "runs.run": "runs.Run",
    "runs.runinput": "runs.RunInput",
    "runs.series": "runs.Series",
    "screening.comment": "screening.Comment",
    "screening.scene": "screening.Scene",
    "sharing.seenmeans": "sharing.SeenMeans",
    "stimuli.mediacontent": "stimuli.MediaContent",
    "stimuli.subtitles": "stimuli.Subtitles",
    "visits.keptrule": "visits.KeptRule",
    "visits.misfiling": "visits.Misfiling",
    "visits.recordingtie": "visits.RecordingTie",
    "visits.trialtie": "visits.TrialTie",
}
# Accounts, and who may see what, belong to the lab: a backup has them, an archive does not.
LAB_ONLY = {
    "access.invitation": "access.Invitation",
    "access.membership": "access.Membership",
    "access.study": "access.Study",  # an archive's manifest describes it
    "access.user": "access.User",
    "api.token": "api.Token",
    "custody.erasure": "custody.Erasure",
    "custody.notice": "notices.Notice",
    "sharing.linkevent": "sharing.LinkEvent",
    "sharing.sharedvideo": "sharing.SharedVideo",
    "sharing.sharelink": "sharing.ShareLink",
}
# In neither: uploads that were never added, exports, and what workers keep while they work.
PASSING = (
    "access.Revision",
    "access.SentForm",
    "exports.PreparedDownload",
    "intake.Batch",
    "intake.FileSet",
    "intake.Item",
    "intake.Upload",
    "jobs.Heartbeat",
    "jobs.PartAnswer",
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


def archived_tables() -> dict[Table, str]:
    return _in_order(ARCHIVED)


def backed_up_tables() -> dict[Table, str]:
    return _in_order(ARCHIVED | LAB_ONLY)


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


def _in_order(labels: dict[str, str]) -> dict[Table, str]:
    """With the tables behind many-to-many fields, each after those to which it refers."""
    tables = {apps.get_model(label): name for name, label in labels.items()}
    links: list[Any] = [field for model in tables for field in model._meta.many_to_many]
    tables |= {link.remote_field.through: f"{tables[link.model]}_{link.name}" for link in links}
    needs = {
        model: [
            field.related_model
            for field in columns(model)
            if field.related_model in tables and field.related_model is not model
        ]
        for model in tables
    }
    return {model: tables[model] for model in TopologicalSorter(needs).static_order()}
