from django.urls import URLPattern, URLResolver, include, path

from studies.analyses import views

app_name = "analyses"
_one = [
    path("", views.analysis_page, name="analysis"),
    path("trials.<slug:form>", views.download_trials, name="trials"),
    path("r.zip", views.download_script, name="script"),
    path("again/", views.again, name="again"),
    path("remove/", views.remove, name="remove"),
]
_study: list[URLPattern | URLResolver] = [
    path("", views.analysis_list, name="list"),
    path("new/", views.new_analysis, name="new"),
    path("<int:analysis_id>/", include(_one)),
]
urlpatterns = [path("s/<slug:slug>/analyses/", include(_study))]
