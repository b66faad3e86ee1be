"""What sets an analysis apart from others of its title, in a line."""

from collections.abc import Iterator

from processing.analysis import question_named
from processing.analysis.quantities import measure_words
from processing.analysis.settings import EventSettings
from studies.analyses.models import Analysis
from studies.pages.settings_form import field_schemas
from studies.runs.settings_text import setting_text

_MEASURES = ("measure", "against")
_IN_THE_TITLE = (*_MEASURES, "by")
_OF_THE_WINDOW = ("from_s", "to_s", "baseline", "baseline_s", "change")


def settings_line(analysis: Analysis) -> str:
    settings = analysis.parsed_settings
    answered = analysis.result_id or analysis.title != question_named(analysis.question).title
    told = (*_OF_THE_WINDOW, *(_IN_THE_TITLE if answered else ()))
    rest = (
        f"{schema['title']}: "
        + (measure_words(value) if value and name in _MEASURES else setting_text(schema, value))
        for name, schema in field_schemas(type(settings)).items()
        if name not in told and (value := analysis.settings.get(name)) != schema.get("default")
    )
    return " · ".join([*(_window(settings) if isinstance(settings, EventSettings) else ()), *rest])


def _window(settings: EventSettings) -> Iterator[str]:
    if settings.to_s is not None:
        yield f"{settings.from_s:g} to {settings.to_s:g} s"
    elif settings.from_s:
        yield f"From {settings.from_s:g} s"
    if settings.baseline != "none":
        base = "rest" if settings.baseline == "rest" else f"the {settings.baseline_s:g} s before"
        yield f"{settings.change.replace('-', ' ').capitalize()} against {base}"
