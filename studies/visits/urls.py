from django.urls import include, path

from studies.visits.views import align, coverage, settings, trials, visits

app_name = "visits"
_visit = [
    path("", visits.visit_page, name="visit"),
    path("figure/", visits.visit_figure, name="visit_figure"),
    path("edit/", visits.edit_visit, name="edit_visit"),
    path("remove/", visits.remove_visit, name="remove_visit"),
    path("originals/<int:original_id>/", visits.original, name="original"),
    path("new-trial/", trials.edit_trial, name="new_trial"),
    path("find-trials/", trials.find_trials, name="find_trials"),
]
_participants = [
    path("<int:participant_id>/new-visit/", visits.edit_visit, name="new_visit"),
    path("trials/<int:trial_id>/edit/", trials.edit_trial, name="edit_trial"),
    path("trials/<int:trial_id>/remove/", trials.remove_trial, name="remove_trial"),
    path("ratings/<int:annotation_id>/remove/", trials.remove_rating, name="remove_rating"),
    path("rating-files/<int:kept_id>/", visits.edit_ratings, name="edit_ratings"),
    path("recordings/<int:recording_id>/edit/", visits.edit_recording, name="edit_recording"),
    path("recordings/<int:recording_id>/align/", align.align_page, name="align"),
    path("recordings/<int:recording_id>/remove/", visits.remove_recording, name="remove_recording"),
]
urlpatterns = [
    path("s/<slug:slug>/settings/", settings.study_settings, name="settings"),
    path("s/<slug:slug>/participants/", include(_participants)),
    path("s/<slug:slug>/participants/visits/<int:visit_id>/", include(_visit)),
    path("s/<slug:slug>/coverage/", coverage.coverage_page, name="coverage"),
    path(
        "s/<slug:slug>/coverage/<int:participant_id>/<int:stimulus_id>/",
        coverage.coverage_cell,
        name="coverage_cell",
    ),
    path("s/<slug:slug>/coverage/scales/", coverage.scales_page, name="scales"),
]
