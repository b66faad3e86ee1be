from django import template

from processing.evaluation.metrics import METRICS
from processing.evaluation.summary import PREDICTORS, Summary

register = template.Library()


@register.filter
def headlines(summary: Summary) -> list[tuple[str, str | None, bool | None]]:
    """For the model and each baseline: its name, its score, and whether the model beats it."""
    metric = METRICS[summary.headline]
    rows = []
    for name, label in PREDICTORS.items():
        found = summary.intervals.get(name, {}).get(summary.headline)
        label = f"Model: {metric.label}" if name == "model" else f"Baseline: {label.lower()}"
        rows.append((label, metric.text(found.mean) if found else None, summary.beats.get(name)))
    return rows
