"""A run's settings in a researcher's words."""

import re
from collections.abc import Container
from typing import Any

from django.utils.text import capfirst

from processing.features.table import channel_label
from processing.kinds import Kind
from processing.methods import describe
from processing.settings import Settings
from studies.pages.settings_form import choice_label, field_schemas
from studies.runs.models import Run

_WHEN_EMPTY = re.compile(r"(?:Empty|None chosen): (.+)\.$")


def method_schemas(method: str) -> dict[str, dict[str, Any]]:
    kind: type[Settings] = describe(method).settings
    return field_schemas(kind)


def setting_texts(run: Run, names: Container[str]) -> dict[str, str]:
    """The titles and values of the named settings, in the form's order."""
    settings = run.spec_today().settings
    return {
        schema["title"]: setting_text(schema, settings[name])
        for name, schema in method_schemas(run.method).items()
        if name in names
    }


def changed_settings(run: Run) -> list[str]:
    defaults = {name: schema.get("default") for name, schema in method_schemas(run.method).items()}
    return [name for name, value in run.own_settings.items() if value != defaults.get(name)]


def setting_text(schema: dict[str, Any], value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", []):
        explained = _WHEN_EMPTY.search(schema.get("description", ""))
        return capfirst(explained[1]) if explained else "None"
    if isinstance(value, list):
        return ", ".join(setting_text(schema | schema.get("items", {}), item) for item in value)
    if schema.get("options") == "channels" and value.partition(":")[0] in list(Kind):
        return channel_label(value)
    if "enum" in schema:
        return choice_label(schema, value)
    return f"{value:g}" if isinstance(value, float) else str(value)
