from django.urls import path

from studies.exports import views

app_name = "exports"
urlpatterns = [
    path(
        "s/<slug:slug>/export/runs/<int:run_id>/<slug:table>.<slug:form>",
        views.run_table,
        name="run_table",
    ),
    path("s/<slug:slug>/export/bids/", views.bids, name="bids"),
]
