from django.urls import path

from studies.api import views

app_name = "api"
urlpatterns = [
    path("account/tokens/", views.token_list, name="tokens"),
    path("account/tokens/revoke/", views.revoke, name="revoke"),
    path("api/v1/", views.reference, name="home"),
    path("api/v1/docs", views.reference, name="reference"),
    path("api/v1/docs.js", views.swagger_file, {"name": "swagger-ui-bundle.js"}, "script"),
    path("api/v1/docs.css", views.swagger_file, {"name": "swagger-ui.css"}, "styles"),
    path("api/v1/openapi.json", views.schema, name="schema"),
    path("api/v1/<path:rest>", views.gateway, name="gateway"),
]
