from django.urls import path

from studies.withdrawal import views

app_name = "withdrawal"
urlpatterns = [
    path("s/<slug:slug>/custody/", views.overview, name="overview"),
    path("s/<slug:slug>/custody/audit/", views.audit_log, name="audit"),
    path("s/<slug:slug>/custody/delete/", views.delete, name="delete"),
    path("s/<slug:slug>/custody/rerun/", views.rerun, name="rerun"),
    path(
        "s/<slug:slug>/custody/withdraw/<int:participant_id>/", views.withdraw_page, name="withdraw"
    ),
]
