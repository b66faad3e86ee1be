from django.urls import include, path

from studies.catalog.models import Participant, Trial
from studies.quality.views import edits, features, overview, viewer
from studies.recordings.models import Channel

app_name = "quality"
_quality = [
    path("", overview.overview, name="overview"),
    path("preprocess/", overview.preprocess, name="preprocess"),
    path("visits/<int:visit_id>/", viewer.visit_viewer, name="visit"),
    path("channels/<int:channel_id>/", viewer.viewer, name="viewer"),
    path("channels/<int:channel_id>/stretch/", viewer.stretch, name="stretch"),
    path("channels/<int:channel_id>/status/", viewer.status, name="status"),
    path("channels/<int:channel_id>/clean/", edits.clean, name="clean"),
    path("channels/<int:channel_id>/edit/", edits.edit, name="edit"),
    path("edits/<int:edit_id>/undo/", edits.undo, name="undo"),
    *(
        path(
            f"{noun}s/<int:{noun}_id>/exclude/", edits.exclude, {"model": model}, f"exclude_{noun}"
        )
        for noun, model in {"channel": Channel, "trial": Trial, "participant": Participant}.items()
    ),
]
_features = [
    path("", features.features, name="features"),
    path("settings/", overview.settings_page, name="settings"),
    path("reference/", features.reference, name="reference"),
    path("table.<slug:form>", features.download, name="download"),
    path("columns.csv", features.download, {"form": "csv", "dictionary": True}, "dictionary"),
]
urlpatterns = [
    path("s/<slug:slug>/quality/", include(_quality)),
    path("s/<slug:slug>/features/", include(_features)),
]
