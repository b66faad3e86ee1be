from typing import Any

from django import template

from studies.access.models import Study
from studies.exports import prepared
from studies.exports.run_tables import tables_of
from studies.quality.preprocessing import finished
from studies.runs.models import Run

register = template.Library()
register.simple_tag(prepared.latest, name="prepared_download")
register.simple_tag(finished, name="feature_table")

_RUNS_OFFERED = 5
_LABELS = {
    "predictions": "Predictions",
    "scores": "Scores",
    "participant-scores": "Scores by participant",
}


@register.filter
def run_tables(run: Run) -> list[tuple[str, str]]:
    return [(table, _LABELS[table]) for table in tables_of(run)]


@register.simple_tag
def latest_runs(study: Study) -> Any:
    runs = study.runs.exclude(result=None).exclude(kind=Run.Kind.SELECTION)
    return runs.defer("summary_data")[:_RUNS_OFFERED]
