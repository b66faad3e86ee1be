from django.urls import path

from studies.custody import views

app_name = "custody"
urlpatterns = [
    path("notices/", views.notices, name="notices"),
    path("s/<slug:slug>/custody/", views.overview, name="overview"),
    path("s/<slug:slug>/custody/archive/", views.archive, name="archive"),
    path("s/<slug:slug>/custody/audit/", views.audit_log, name="audit"),
    path("s/<slug:slug>/custody/delete/", views.delete, name="delete"),
    path("s/<slug:slug>/custody/rerun/", views.rerun, name="rerun"),
    path("s/<slug:slug>/custody/trust-models/", views.trust, name="trust"),
    path("s/<slug:slug>/custody/withdraw/<int:participant_id>/", views.withdraw, name="withdraw"),
]
