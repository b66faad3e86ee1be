from django.urls import include, path

from studies.collection.views import participant, researcher

app_name = "collection"
_researcher = [
    path("", researcher.start, name="links"),
    path("new/", researcher.edit_task, name="new_task"),
    path("<int:rating_task_id>/", researcher.task_page, name="task"),
    path("<int:rating_task_id>/edit/", researcher.edit_task, name="edit_task"),
    path("<int:rating_task_id>/remove/", researcher.remove_task, name="remove_task"),
    path("links/<int:rating_link_id>/", researcher.link_page, name="link"),
    path("links/<int:rating_link_id>/renew/", researcher.renew_link, name="renew"),
    path("links/<int:rating_link_id>/revoke/", researcher.revoke_link, name="revoke"),
]
_participant = [
    path("", participant.rate, name="rate"),
    path("clock/", participant.clock, name="clock"),
    path("progress/", participant.progress, name="progress"),
    path("videos/<int:video_number>/", participant.video, name="video"),
]
urlpatterns = [
    path("s/<slug:slug>/collect/", include(_researcher)),
    path("rate/<slug:rating_token>/", include(_participant)),
]
