from django.urls import path

from studies.review.views import home

app_name = "review"
urlpatterns = [path("s/<slug:slug>/", home.study_home, name="home")]
