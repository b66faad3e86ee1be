"""A run's settings in a researcher's words."""

from typing import Any

from processing.features.table import channel_label
from processing.kinds import Kind
from processing.methods import describe
from processing.settings import Settings
from studies.pages.settings_form import choice_label, field_schemas
from studies.runs.models import Run


def method_schemas(method: str) -> dict[str, dict[str, Any]]:
    kind: type[Settings] = describe(method).settings
    return field_schemas(kind)


def setting_texts(run: Run, changed_only: bool = False) -> dict[str, str]:
    """Each setting's title and value."""
    schemas = method_schemas(run.method)
    return {
        schema["title"]: setting_text(schema, run.settings[name])
        for name, schema in schemas.items()
        if name in run.settings
        and not (changed_only and run.settings[name] == schema.get("default"))
    }


def setting_text(schema: dict[str, Any], value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value in (None, "", []):
        return "Not set"
    if isinstance(value, list):
        return ", ".join(setting_text(schema | schema.get("items", {}), item) for item in value)
    if schema.get("options") == "channels" and value.partition(":")[0] in list(Kind):
        return channel_label(value)
    if "enum" in schema:
        return choice_label(schema, value)
    return f"{value:g}" if isinstance(value, float) else str(value)
