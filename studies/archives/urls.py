from django.urls import path

from studies.archives import views

app_name = "archives"
urlpatterns = [
    path("s/<slug:slug>/custody/archive/", views.archive, name="archive"),
    path("s/<slug:slug>/custody/trust-models/", views.trust, name="trust"),
]
