"""Which signals and moments the context model relied on, and how well it knows its own errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from processing.evaluation.contract import Report
from processing.evaluation.metrics import METRICS
from processing.evaluation.outcome import Outcome
from processing.evaluation.statistics import paired_test, scores_by_person
from processing.features.table import channel_label
from processing.findings import Axis, Block, Chart, ChartSeries, Section
from processing.methods.reporting import titled
from processing.signals import Floats, Mask

_NEAR_S = 32
_BINS = 10
PERIODS: dict[str, Callable[[Floats], Mask]] = {
    f"Over {_NEAR_S} s before": lambda offset_s: offset_s < -_NEAR_S,
    "Just before": lambda offset_s: (offset_s < 0) & (offset_s >= -_NEAR_S),
    "In the window": lambda offset_s: offset_s == 0,
    "Just after": lambda offset_s: (offset_s > 0) & (offset_s <= _NEAR_S),
    f"Over {_NEAR_S} s after": lambda offset_s: offset_s > _NEAR_S,
}
_NO_INTERVALS = (
    "There are no intervals: a model that learns from one person cannot tell how far the next "
    "will differ."
)


@dataclass(frozen=True, eq=False)
class WithoutSignal:
    """A fold's predictions with one part of the signals put at the person's average."""

    channels: Mapping[str, Floats]
    periods: Mapping[str, Floats]


def findings(outcomes: Sequence[Outcome]) -> Report:
    sections, figures = [], {}
    for outcome in outcomes:
        by_channel = {
            channel_label(key): values
            for key, values in _gather(outcome, lambda withheld: withheld.channels).items()
        }
        by_period = _gather(outcome, lambda withheld: withheld.periods)
        blocks: list[Block] = [
            _losses("Which signals mattered", outcome, by_channel, ranked=True),
            _losses("When they mattered", outcome, by_period, ranked=False),
        ]
        if not outcome.target.is_continuous:
            chart, figures[titled("Calibration error", outcome, outcomes)] = _reliability(outcome)
            blocks.append(chart)
        title = titled("What the model relied on", outcome, outcomes)
        sections.append(Section(title=title, blocks=blocks))
    withheld = any(o.interval is None and not o.target.classes for o in outcomes)
    return Report(sections, notes=[_NO_INTERVALS] if withheld else [], figures=figures)


def _gather(
    outcome: Outcome, part: Callable[[WithoutSignal], Mapping[str, Floats]]
) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    for fold, prediction in outcome.folds:
        for name, values in part(prediction.details).items():
            found.setdefault(name, outcome.predicted["model"].copy())[fold.test] = values
    return found


def _losses(title: str, outcome: Outcome, without: Mapping[str, Floats], ranked: bool) -> Chart:
    classes = len(outcome.target.classes)
    metric = "balanced_accuracy" if classes else "rmse"
    full, people = outcome.scores(), outcome.windows.participant
    losses = {
        name: test.gain
        for name, values in without.items()
        if (
            test := paired_test(
                full, scores_by_person(people, outcome.truth, values, classes), metric
            )
        )
    }
    names = sorted(losses, key=lambda name: -losses[name].mean) if ranked else list(losses)
    bars = ChartSeries(
        name="Loss",
        mark="bars",
        x=list(names),
        y=[losses[name].mean for name in names],
        low=[losses[name].low for name in names],
        high=[losses[name].high for name in names],
        colour="model",
    )
    return Chart(
        title=title,
        note="How much worse the held-out predictions get when each is put at the person's "
        "average, without refitting. Bars are means over participants, with 95% intervals.",
        x=Axis(format="text"),
        y=Axis(
            label="Fall in balanced accuracy" if classes else "Rise in RMSE",
            format=METRICS[metric].format,
        ),
        series=[bars],
        horizontal=True,
    )


def _reliability(outcome: Outcome) -> tuple[Chart, float]:
    assert outcome.probabilities is not None
    probabilities = outcome.probabilities[outcome.rows]
    happened = outcome.truth[outcome.rows, None] == np.arange(probabilities.shape[1])
    bins = np.minimum(probabilities.ravel() * _BINS, _BINS - 1).astype(int)
    counts = np.bincount(bins)
    said, seen = (
        np.bincount(bins, values.ravel())[counts > 0] / counts[counts > 0]
        for values in (probabilities, happened)
    )
    error = float(np.average(np.abs(said - seen), weights=counts[counts > 0]))
    chart = Chart(
        title="How sure it was",
        note="Held-out probabilities of every class, in ten bins. On average they are "
        f"{100 * error:.1f} points from how often the class came true.",
        x=Axis(label="Probability given", format="percent", limits=(0, 1)),
        y=Axis(label="Share that came true", format="percent", limits=(0, 1)),
        series=[
            ChartSeries(
                name="Model", mark="line+points", x=said.tolist(), y=seen.tolist(), colour="model"
            ),
            ChartSeries(name="Ideal", mark="line", x=[0, 1], y=[0, 1], colour="muted", dashed=True),
        ],
    )
    return chart, error
