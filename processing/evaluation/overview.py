"""The tables that any run may add to its findings: side predictors, targets and the strict twin."""

from collections.abc import Mapping, Sequence

from processing.evaluation.conclusion import conclusion_label
from processing.evaluation.metrics import METRICS
from processing.evaluation.statistics import Estimate, PairedTest
from processing.evaluation.summary import PREDICTORS, Summary
from processing.evaluation.targets import Target
from processing.findings import Axis, Cell, Colour, Section, Table, Text

PREDICTOR_COLOURS: dict[str, Colour] = {
    "model": "model",
    "constant": "muted",
    "timing": "warning",
    "clip": "clip",
    "clip_time": "clip_time",
}
TEST_NOTE = (
    "Means over participants. A positive gain is better, and for a percentage it is in points; "
    "p is from a paired t-test."
)


def heading(label: str) -> Axis:
    return Axis(label=label, format="text")


def metric_axis(metric: str, label: str = "") -> Axis:
    return Axis(label=label or METRICS[metric].label, format=METRICS[metric].format)


def means(found: Mapping[str, Estimate | None]) -> list[Cell]:
    return [estimate.mean if estimate else None for estimate in found.values()]


def paired_columns(metric: str, gain_label: str) -> list[Axis]:
    return [
        metric_axis(metric, gain_label),
        heading("95% interval"),
        heading("p"),
        Axis(label="People who gain", format="percent"),
    ]


def paired_cells(test: PairedTest | None, metric: str) -> list[Cell]:
    if test is None:
        return [None] * 4
    gain, text = test.gain, METRICS[metric].text
    if gain.low is None or gain.high is None or test.p_value is None:
        return [gain.mean, None, None, test.share_won]
    interval = f"{text(gain.low)} to {text(gain.high)}"
    return [gain.mean, interval, p_text(test.p_value), test.share_won]


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def sides_section(summary: Summary) -> Section:
    metric = summary.headline
    table = Table(
        title=f"{Target.parse(summary.target).label}, on the same folds",
        note=TEST_NOTE,
        columns=[
            heading("Predictor"),
            *map(metric_axis, summary.intervals["model"]),
            *paired_columns(metric, f"Model's gain ({METRICS[metric].label})"),
        ],
        rows=[
            [
                PREDICTORS.get(name, name),
                *means(summary.intervals[name]),
                *paired_cells(summary.tests.get(name, {}).get(metric), metric),
            ]
            for name in ("model", *summary.sides)
        ],
    )
    return Section(title="Beside the model", blocks=[table])


def targets_section(summaries: Sequence[Summary]) -> Section:
    table = _scores_table("Target", [(Target.parse(s.target).label, s) for s in summaries])
    return Section(title="All targets", blocks=[table])


def twin_section(published: Summary, strict: Summary, difference: str) -> Section:
    table = _scores_table("Protocol", [(s.protocol.label, s) for s in (published, strict)])
    text = Text(title="Why they differ", text=difference, warning=True)
    return Section(title="As published, beside the strict protocol", blocks=[table, text])


def _scores_table(varied: str, summaries: Sequence[tuple[str, Summary]]) -> Table:
    def shown(summary: Summary, predictor: str) -> str | None:
        found = summary.intervals.get(predictor, {}).get(summary.headline)
        return METRICS[summary.headline].text(found.mean) if found else None

    return Table(
        title=f"Scores by {varied.lower()}",
        note="Means over participants.",
        columns=[
            heading(varied),
            Axis(label="Windows", format="integer"),
            *map(heading, ("Score", *PREDICTORS.values(), "Conclusion")),
        ],
        rows=[
            [
                label,
                s.windows,
                METRICS[s.headline].label,
                *(shown(s, name) for name in PREDICTORS),
                conclusion_label(s.conclusion),
            ]
            for label, s in summaries
        ],
    )
