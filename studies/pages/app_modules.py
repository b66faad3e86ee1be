"""How an app calls on those above it, which it may not import."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from django.apps import apps
from django.utils.module_loading import module_has_submodule


def app_modules(name: str) -> Iterator[ModuleType]:
    """The module of that name in each of the lab's apps that has one."""
    for app in apps.get_app_configs():
        if app.name.startswith("studies.") and module_has_submodule(app.module, name):
            yield import_module(f"{app.name}.{name}")
