from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "studies.uploads"
    label = "intake"  # released databases know its tables and migrations by this name
