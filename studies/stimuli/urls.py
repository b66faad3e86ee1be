from django.urls import include, path

from studies.stimuli import views

app_name = "stimuli"
_stimuli = [
    path("", views.stimulus_list, name="list"),
    path("new/", views.edit_stimulus, name="new"),
    path("<int:stimulus_id>/edit/", views.edit_stimulus, name="edit"),
    path("<int:stimulus_id>/remove/", views.remove_stimulus, name="remove"),
    path("<int:stimulus_id>/media/<slug:part>/", views.stimulus_media, name="media"),
]
urlpatterns = [path("s/<slug:slug>/stimuli/", include(_stimuli))]
