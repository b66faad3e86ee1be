from django.urls import include, path

from studies.uploads.views import preview, upload

app_name = "uploads"
_adding = [
    path("", upload.upload_page, name="upload"),
    path("files/", upload.announce, name="announce"),
    path("files/<int:upload_id>/", upload.piece, name="piece"),
    path("<int:batch_id>/", preview.preview_page, name="preview"),
    path("<int:batch_id>/survey/", preview.survey, name="survey"),
    path("<int:batch_id>/confirm/", preview.add, name="add"),
    path("<int:batch_id>/import/", upload.import_whole, name="import"),
    path("<int:batch_id>/discard/", upload.discard, name="discard"),
    path("sets/<int:file_set_id>/", preview.file_rows, name="file_rows"),
    path("sets/<int:file_set_id>/correct/", preview.correct_set, name="correct"),
    path("items/<int:item_id>/", preview.edit_item, name="edit_item"),
]
urlpatterns = [path("s/<slug:slug>/add/", include(_adding))]
