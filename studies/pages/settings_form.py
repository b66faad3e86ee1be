"""A web form made from a `processing.settings.Settings` class."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from django import forms
from pydantic import ValidationError

from processing.errors import InputError
from processing.settings import Settings
from processing.wording import capitalised
from studies.pages.fields import TickBoxes

Choices = Sequence[tuple[str, str]]


class SettingsForm(forms.Form):
    """Once valid, `settings` holds the parsed class. parts/settings_form.html lays it out.

    `options` has the choices for fields that take them from the study, such as "stimuli".
    """

    settings: Any

    def __init__(
        self,
        kind: type[Settings],
        data: Any = None,
        options: Mapping[str, Choices] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(data, **kwargs)
        self.kind = kind
        self.schemas = field_schemas(kind)
        for name, schema in self.schemas.items():
            field = _field(schema, (options or {}).get(schema.get("options", "")))
            field.label, field.help_text = schema["title"], schema.get("description", "")
            field.initial = kind.model_fields[name].get_default(call_default_factory=True)
            self.fields[name] = field

    def clean(self) -> None:
        if self.errors:
            return
        # An emptied number means None where that is allowed, and otherwise the default.
        values = {
            name: value
            for name, value in self.cleaned_data.items()
            if value is not None or self.schemas[name]["nullable"]
        }
        try:
            self.settings = self.kind.model_validate(values)
        except InputError as error:
            self.add_error(None, str(error))
        except ValidationError as error:
            for problem in error.errors():
                reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
                name = str(problem["loc"][0]) if problem["loc"] else None
                self.add_error(name, f"{capitalised(reason)}.")

    def basic_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not self.schemas[field.name].get("advanced")]

    def advanced_fields(self) -> list[forms.BoundField]:
        return [field for field in self if self.schemas[field.name].get("advanced")]


@cache
def field_schemas(kind: type[Settings]) -> dict[str, dict[str, Any]]:
    """Each field's JSON schema, with its references and its "or null" folded in."""
    whole = kind.model_json_schema()

    def resolved(schema: dict[str, Any]) -> dict[str, Any]:
        variants = schema.get("anyOf", [schema])
        main = next(variant for variant in variants if variant.get("type") != "null")
        target = whole["$defs"][main["$ref"].rpartition("/")[2]] if "$ref" in main else {}
        merged = target | main | schema | {"nullable": {"type": "null"} in variants}
        return merged | ({"items": resolved(merged["items"])} if "items" in merged else {})

    return {name: resolved(schema) for name, schema in whole["properties"].items()}


def choice_label(schema: Mapping[str, Any], value: Any) -> str:
    """A field names its choices under "labels"; otherwise they are spelt out from their keys."""
    spelt = str(value).replace("-", " ").replace("_", " ")
    return schema.get("labels", {}).get(str(value), capitalised(spelt))


class _CommaList(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value


class _Number(forms.FloatField):
    def prepare_value(self, value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value


def _field(schema: dict[str, Any], options: Choices | None) -> forms.Field:
    many = schema.get("type") == "array"
    item = schema.get("items", {}) if many else schema
    if options is None and "enum" in item:
        options = [(value, choice_label(schema, value)) for value in item["enum"]]
    if options is not None and many:
        return forms.MultipleChoiceField(choices=options, widget=TickBoxes, required=False)
    if options is not None:
        unset = [("", "Automatic")] if schema.get("default") in (None, "") else []
        return forms.TypedChoiceField(
            choices=[*unset, *options],
            coerce=int if schema["type"] == "integer" else str,
            empty_value=None,
            required=False,
        )
    if many:
        return _CommaList(required=False)
    fields = {
        "boolean": forms.BooleanField,
        "integer": forms.IntegerField,
        "number": _Number,
    }
    return fields.get(schema.get("type", ""), forms.CharField)(required=False)
