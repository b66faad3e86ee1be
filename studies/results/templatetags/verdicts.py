from django import template

from processing.evaluation.conclusion import Conclusion, conclusion_label
from processing.evaluation.metrics import METRICS
from processing.evaluation.summary import PREDICTORS, Summary

register = template.Library()
register.filter(conclusion_label)


@register.filter
def conclusion_tone(conclusion: str | None) -> str:
    return {"body": "good", "design": "warn"}.get(conclusion or "", "")


@register.filter
def headlines(summary: Summary) -> list[tuple[str, str | None, str, str]]:
    """For the model and each rival: its name, its score, how the model compares, and a tone."""
    metric = METRICS[summary.headline]
    rows: list[tuple[str, str | None, str, str]] = []
    for name, label in PREDICTORS.items():
        found = summary.intervals.get(name, {}).get(summary.headline)
        label = f"Model: {metric.label}" if name == "model" else f"Baseline: {label.lower()}"
        if found:
            rows.append((label, metric.text(found.mean), *_standing(summary, name)))
        else:
            rows.append(
                (
                    label,
                    None,
                    "No meaning here" if name in summary.meaningless else "Not scored",
                    "",
                )
            )
    if summary.controls and (cut := summary.controls.equal_lengths) and cut.score is not None:
        standing = "Still adds" if cut.holds else "Adds nothing clear"
        rows.append(
            (f"Control: {cut.length_s:.4g} s of each trial", metric.text(cut.score), standing, "")
        )
    return rows


def _standing(summary: Summary, baseline: str) -> tuple[str, str]:
    if summary.beats.get(baseline):
        return "The model is better", "good" if summary.conclusion is Conclusion.BODY else ""
    test = summary.tests.get(baseline, {}).get(summary.headline)
    if test and test.is_clear and test.gain.mean < 0:
        return "The model is worse", "bad"
    return "The model is not clearly better", ""
