from django.urls import include, path

from studies.catalog import views

app_name = "catalog"
_participants = [
    path("", views.participant_list, name="participants"),
    path("new/", views.edit_participant, name="new_participant"),
    path("<int:participant_id>/", views.participant_page, name="participant"),
    path("<int:participant_id>/edit/", views.edit_participant, name="edit_participant"),
]
urlpatterns = [
    path("s/<slug:slug>/participants/", include(_participants)),
]
