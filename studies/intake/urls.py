from django.urls import include, path

from studies.intake.views import upload

app_name = "intake"
_adding = [
    path("", upload.upload_page, name="upload"),
    path("files/", upload.announce, name="announce"),
    path("files/<int:upload_id>/", upload.piece, name="piece"),
    path("<int:batch_id>/import/", upload.import_whole, name="import"),
    path("<int:batch_id>/discard/", upload.discard, name="discard"),
]
urlpatterns = [
    path("s/<slug:slug>/add/", include(_adding)),
]
