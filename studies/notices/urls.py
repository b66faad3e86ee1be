from django.urls import path

from studies.notices import views

app_name = "notices"
urlpatterns = [path("notices/", views.notices, name="list")]
