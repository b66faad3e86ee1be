"""What sets an analysis apart from others of its title, in a line."""

from processing.analysis import QUESTIONS
from studies.analyses.models import Analysis
from studies.pages.settings_form import field_schemas
from studies.runs.settings_text import setting_text

_IN_THE_TITLE = ("measure", "against", "by")


def settings_line(analysis: Analysis) -> str:
    told = () if analysis.result_id is None else _IN_THE_TITLE
    return " · ".join(
        f"{schema['title']}: {setting_text(schema, value)}"
        for name, schema in field_schemas(QUESTIONS[analysis.question].settings).items()
        if name not in told and (value := analysis.settings.get(name)) != schema.get("default")
    )
