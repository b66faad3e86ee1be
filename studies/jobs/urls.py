from django.urls import path

from studies.jobs import server_views, views

app_name = "jobs"
urlpatterns = [
    path("s/<slug:slug>/jobs/", views.job_list, name="list"),
    path("s/<slug:slug>/jobs/<int:job_id>/", views.job_page, name="job"),
    path("s/<slug:slug>/jobs/<int:job_id>/cancel/", views.cancel, name="cancel"),
    path("s/<slug:slug>/jobs/<int:job_id>/retry/", views.retry, name="retry"),
    path("server/", server_views.server_status, name="status"),
    path("healthz", server_views.health, name="health"),
]
