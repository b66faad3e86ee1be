"""The selection step of a fold, and the report of what the folds chose."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from processing.findings import Axis, Chart, ChartSeries, Section, Table
from processing.selection.divergence import select_by_divergence
from processing.selection.forward import select_forward
from processing.selection.information import mutual_information, quantile_bins
from processing.selection.settings import SelectionSettings
from processing.signals import Floats, Ints

_RATING_CLASSES = 4
_MOST_BARS = 25


def choose_features(
    x: Floats,
    labels: Floats | Ints,
    settings: SelectionSettings,
    inner: Callable[[], Sequence[tuple[Ints, Ints]]],
) -> Ints:
    """Columns of a fold's training windows, the best first. `inner` gives its inner splits.

    `x` has no NaN. Labels are class indices, or ratings if they are floats.
    """
    most, continuous = settings.max_features, labels.dtype.kind == "f"
    if settings.selection == "none":
        return np.arange(x.shape[1])
    if settings.selection == "forward":
        targets = labels[:, None] if continuous else labels[:, None] == np.unique(labels)
        everything = np.arange(len(x))
        return select_forward(x, targets.astype(float), inner() or [(everything, everything)], most)
    classes = (
        quantile_bins(labels.astype(float), _RATING_CLASSES) if continuous else labels.astype(int)
    )
    if settings.selection == "kld":
        return select_by_divergence(x, classes, most=most).chosen
    return np.argsort(-mutual_information(x, classes), kind="stable")[:most]


def selection_section(choices: Sequence[Sequence[str]], title: str = "Chosen features") -> Section:
    """`choices` holds, for each fold, the labels of its features, the best first."""
    times = Counter(name for chosen in choices for name in chosen)
    places: Counter[str] = Counter()
    for chosen in choices:
        places.update({name: place for place, name in enumerate(chosen, 1)})
    names = sorted(times, key=lambda name: (-times[name], places[name], name))
    share = Axis(label="Share of folds", format="percent", limits=(0, 1))
    bars = ChartSeries(
        name="Chosen",
        mark="bars",
        x=list(names[:_MOST_BARS]),
        y=[times[name] / len(choices) for name in names[:_MOST_BARS]],
        colour="model",
    )
    feature = Axis(label="Feature", format="text")
    chart = Chart(
        title="How often each feature was chosen",
        note=f"Each of {len(choices):,} folds chose from its own training windows.",
        x=feature,
        y=share,
        series=[bars],
        horizontal=True,
        size="full",
    )
    table = Table(
        title="Every feature that was chosen",
        columns=[feature, share, Axis(label="Mean rank when chosen")],
        rows=[[name, times[name] / len(choices), places[name] / times[name]] for name in names],
    )
    return Section(title=title, blocks=[chart, table])
