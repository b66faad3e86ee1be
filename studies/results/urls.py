from django.urls import URLPattern, URLResolver, include, path

from studies.results.views import home, launch, run_list, run_pages, together, trial

app_name = "results"
_one_run = [
    path("", run_pages.run_page, name="run"),
    path("participants/", run_pages.run_participants, name="run_participants"),
    path("participants/<int:participant_id>/", run_pages.run_participant, name="run_participant"),
    path("details/", run_pages.run_details, name="run_details"),
    path("model/", run_pages.download_model, name="model"),
    path("moment/", trial.moment, name="moment"),
    path("again/", launch.run_again, name="run_again"),
    path("apply/", launch.apply_model, name="apply"),
    path("remove/", launch.remove_run, name="remove_run"),
]
_study: list[URLPattern | URLResolver] = [
    path("", home.study_home, name="home"),
    path("runs/", run_list.run_list, name="runs"),
    path("runs/staleness/", run_list.staleness, name="staleness"),
    path("runs/new/", launch.new_run, name="new_run"),
    path("runs/experiment/", together.run_experiment, name="experiment"),
    path("runs/compare/", together.compare, name="compare"),
    path("runs/series/<int:series_id>/", together.series_page, name="series"),
    path("runs/series/<int:series_id>/cancel/", together.cancel_series, name="cancel_series"),
    path("runs/<int:run_id>/", include(_one_run)),
    path("participants/trials/<int:trial_id>/", trial.trial_page, name="trial"),
    path("participants/trials/<int:trial_id>/lanes/", trial.trial_lanes, name="trial_lanes"),
]
urlpatterns = [path("s/<slug:slug>/", include(_study))]
