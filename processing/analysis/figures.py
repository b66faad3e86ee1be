"""One measure's means by condition and group, with each person's own."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from processing.analysis import apa
from processing.analysis.measure_tests import MeasureTests
from processing.analysis.tables import apa_table
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Guide
from processing.inference.design import Design
from processing.missing_values import mean
from processing.screening.curves import Band, group_band
from processing.signals import Floats
from processing.wording import capitalised

_NO_CHANGE = {"ratio": 1.0}
_MOST_DOTS = 20_000


def within_band(values: Floats) -> Band:
    """For people by cells by times. Each person's own level is taken off the interval first.

    That is Cousineau's interval, widened by Morey's factor.
    """
    people, cells, _ = values.shape
    plain = group_band(values.reshape(people, -1))
    if cells < 2:
        return plain
    several = np.isfinite(values).sum(axis=1, keepdims=True) > 1
    own = group_band(
        np.where(several, values - mean(values, 1)[:, None], np.nan).reshape(people, -1)
    )
    reach = (own.high - own.mean) * np.sqrt(cells / (cells - 1))
    return Band(plain.mean, plain.mean - reach, plain.mean + reach, plain.people)


def floats(values: Floats) -> list[Any]:
    """For a chart: with None for NaN."""
    return [None if each != each else float(f"{each:.6g}") for each in values.tolist()]


def cell_name(design: Design, cell: Mapping[str, int]) -> str:
    return ", ".join(f.levels[cell[f.name]] for f in design.factors if f.name in cell)


def cell_bands(tested: MeasureTests, values: Floats) -> list[Band]:
    """For cells by people by times, in which someone outside a cell's group is NaN."""
    between = [factor.name for factor in tested.design.between]
    groups = [tuple(cell[name] for name in between) for cell in tested.cells]
    bands: dict[int, Band] = {}
    for group in dict.fromkeys(groups):
        places = [place for place, own in enumerate(groups) if own == group]
        band = within_band(values[places].swapaxes(0, 1))
        parts = (
            np.split(part, len(places)) for part in (band.mean, band.low, band.high, band.people)
        )
        bands |= dict(zip(places, map(Band, *parts), strict=True))
    return [bands[place] for place in range(len(groups))]


def interval_words(design: Design) -> str:
    return "95% within-person intervals" if design.within else "95% confidence intervals"


def mean_blocks(tested: MeasureTests) -> Iterator[Block]:
    design, cells = tested.design, tested.cells
    values = np.array([design.means(tested.people, cell) for cell in cells])
    plain, bands = group_band(values.T), cell_bands(tested, values[:, :, None])
    centre, (low, high) = plain.mean, np.array([(b.low[0], b.high[0]) for b in bands]).T
    names = [cell_name(design, cell) or "All" for cell in cells]
    # A group's cells stand side by side, so that its people's lines do not cross another's.
    order = sorted(range(len(cells)), key=lambda n: [cells[n][f.name] for f in design.between])
    means = ChartSeries(
        name="Mean",
        mark="points",
        x=[names[n] for n in order],
        y=floats(centre[order]),
        low=floats(low[order]),
        high=floats(high[order]),
        colour="model",
    )
    changed = tested.scores.difference is not None
    series, note = [means], f"With {interval_words(design)}."
    # A within-person interval is far too narrow to compare with a baseline or another group.
    if design.within and (changed or design.between):
        ends = {"low": floats(plain.low[order]), "high": floats(plain.high[order])}
        ordinary = means.model_copy(update=ends | {"name": "Ordinary interval", "colour": "muted"})
        series = [ordinary, means.model_copy(update={"name": "Within-person interval"})]
        others = " or ".join(["the baseline"] * changed + ["another group"] * bool(design.between))
        note = f"With 95% intervals. Only the ordinary ones can be compared with {others}."
    chart = Chart(
        title="Means",
        note=note,
        x=Axis(label=capitalised(", ".join(f.name for f in design.factors)), format="text"),
        y=Axis(label=tested.scores.short_label),
        series=series,
        guides=[Guide(axis="y", value=_NO_CHANGE.get(tested.settings.change, 0))] * changed,
    )
    dots = _dots(design, [names[n] for n in order], values[order])
    note = "A line joins one person's means." if design.within else "A dot is one person's mean."
    note += f" With {interval_words(design)}."
    drawn = [at for each in series for at in (*each.y, *(each.low or ()), *(each.high or ()))]
    drawn += [guide.value for guide in chart.guides]
    yield chart.model_copy(update={"y": _framed(chart.y, np.array(drawn, float))})
    if len(dots.x) <= _MOST_DOTS:
        own = {"title": "Each person", "note": note, "series": [dots, means], "individual": True}
        yield chart.model_copy(update=own)

    spread = np.sqrt(
        mean((values.T - centre) ** 2) * [n / (n - 1) if n > 1 else np.nan for n in plain.people]
    )
    decimals = apa.decimals_for(spread)
    yield apa_table(
        "Descriptive statistics",
        [chart.x.label or "Trials", "People", "M", "SD", "95% CI"]
        + ["Within-person CI"] * bool(design.within),
        (
            [
                names[n],
                int(plain.people[n]),
                apa.fixed(centre[n], decimals),
                apa.fixed(spread[n], decimals),
                apa.interval(plain.low[n], plain.high[n], decimals),
                *[apa.interval(low[n], high[n], decimals)] * bool(design.within),
            ]
            for n in order
        ),
        "Of people's means.",
    )


def _framed(axis: Axis, values: Floats) -> Axis:
    """Or Plotly would start the axis at zero, as it does for bars."""
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.15 * (high - low) or 1
    return axis.model_copy(update={"limits": (float(low - margin), float(high + margin))})


def _dots(design: Design, names: list[str], values: Floats) -> ChartSeries:
    points: list[tuple[Cell, float | None, str]] = [(name, None, "") for name in names]
    for code, own in zip(design.person.levels, values.T, strict=True):
        shown = [(x, y, code) for x, y in zip(names, floats(own), strict=True) if y is not None]
        points += [*shown, (names[0], None, "")] if shown else []
    x, y, labels = map(list, zip(*points, strict=True))
    return ChartSeries(
        name="One person", mark="line+points", x=x, y=y, labels=labels, colour="muted", faint=True
    )
