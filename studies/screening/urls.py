from django.urls import include, path

from studies.screening.models import Comment, Scene
from studies.screening.views import audience, notes, room, shots

app_name = "screening"
_room = [
    path("", room.gallery, name="gallery"),
    path("physiology/", room.physiology, name="physiology"),
    path("<int:stimulus_id>/", room.video, name="video"),
    path("<int:stimulus_id>/lanes/", room.lanes, name="lanes"),
    path("<int:stimulus_id>/raters/", room.raters, name="raters"),
    path("<int:stimulus_id>/shots/", shots.shots, name="shots"),
    path("<int:stimulus_id>/audience/", audience.audience, name="audience"),
    path("<int:stimulus_id>/notes/", notes.notes, name="notes"),
    path("scenes/<int:scene_id>/remove/", notes.remove, {"model": Scene}, "remove_scene"),
    path("comments/<int:comment_id>/remove/", notes.remove, {"model": Comment}, "remove_comment"),
]
urlpatterns = [path("s/<slug:slug>/screening/", include(_room))]
