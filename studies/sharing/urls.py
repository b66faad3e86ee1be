from django.urls import include, path

from studies.sharing.views import guests, members

app_name = "sharing"
_members = [
    path("", members.overview, name="overview"),
    path("report/", members.report, name="report"),
    path("links/new/", members.new_link, name="new_link"),
    path("links/<int:share_link_id>/", members.link_page, name="link"),
    path("links/<int:share_link_id>/edit/", members.edit_link, name="edit_link"),
    path("links/<int:share_link_id>/revoke/", members.revoke_link, name="revoke"),
    path("links/<int:share_link_id>/reopen/", members.reopen_link, name="reopen"),
    path("links/<int:share_link_id>/refresh/", members.refresh_link, name="refresh"),
]
_guests = [
    path("", guests.shared, name="shared"),
    path("unlock/", guests.unlock, name="unlock"),
    path("analyses/<int:analysis_number>/", guests.shared_analysis, name="shared_analysis"),
    path("runs/<int:run_number>/", guests.shared_run, name="shared_run"),
    path("runs/<int:run_number>/<int:person_number>/", guests.shared_person, name="shared_person"),
    path("series/<int:shared_series>/", guests.shared_series, name="shared_series"),
    path("videos/<int:shared_stimulus>/", guests.shared_video, name="shared_video"),
    path("videos/<int:shared_stimulus>/<slug:part>/", guests.shared_media, name="shared_media"),
]
urlpatterns = [
    path("s/<slug:slug>/share/", include(_members)),
    path("shared/<str:share_token>/", include(_guests)),
]
