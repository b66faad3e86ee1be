from django.urls import include, path

from studies.catalog.views import participants, stimuli

app_name = "catalog"
_participants = [
    path("", participants.participant_list, name="participants"),
    path("new/", participants.edit_participant, name="new_participant"),
    path("<int:participant_id>/", participants.participant_page, name="participant"),
    path("<int:participant_id>/edit/", participants.edit_participant, name="edit_participant"),
]
_stimuli = [
    path("", stimuli.stimulus_list, name="stimuli"),
    path("new/", stimuli.edit_stimulus, name="new_stimulus"),
    path("<int:stimulus_id>/edit/", stimuli.edit_stimulus, name="edit_stimulus"),
    path("<int:stimulus_id>/remove/", stimuli.remove_stimulus, name="remove_stimulus"),
    path("<int:stimulus_id>/media/<slug:part>/", stimuli.stimulus_media, name="media"),
]
urlpatterns = [
    path("s/<slug:slug>/participants/", include(_participants)),
    path("s/<slug:slug>/stimuli/", include(_stimuli)),
]
