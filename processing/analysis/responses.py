"""The mean response over time in each condition and group, and where those differ."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
from scipy import sparse

from processing.analysis import apa
from processing.analysis.epochs import Epochs
from processing.analysis.figures import cell_bands, cell_name, floats, interval_words
from processing.analysis.measure_tests import MeasureTests
from processing.analysis.tables import apa_table
from processing.cleaning.gaps import runs
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Guide
from processing.missing_values import known, mean, ratio
from processing.screening.permutation import differs_from_zero, groups_differ
from processing.signals import Floats

MOST_CURVES = 12
_MOST_PAIRS = 30  # with more, the permutations could not reach a corrected p of .05
_FEWEST_DRAWN = 5  # a time at which fewer are left of a larger cell is not drawn


@dataclass(frozen=True)
class DifferingSpan:
    higher: str
    lower: str
    from_s: float
    to_s: float
    p: float  # the least in it, corrected over all times and pairs


@dataclass(frozen=True, eq=False)
class MeanResponses:
    tested: MeasureTests
    epochs: Epochs

    @cached_property
    def names(self) -> list[str]:
        return [cell_name(self.tested.design, cell) or "Mean" for cell in self.tested.cells]

    @cached_property
    def curves(self) -> Floats:
        """Cells by people by times, of the very trials that were tested."""
        design, values = self.tested.design, self.epochs.values[self.tested.rows]
        axes = (*design.factors, design.person)
        shape = [len(factor.levels) for factor in axes]
        place = np.ravel_multi_index([factor.codes for factor in axes], shape)
        weights = self.tested.people[design.person.codes].astype(float)
        sums = sparse.csr_array((weights, (place, range(len(place)))), (np.prod(shape), len(place)))
        means = ratio(sums @ known(values), sums @ np.isfinite(values).astype(float))
        means = means.reshape(len(self.names), shape[-1], -1)
        people = np.isfinite(means).sum(axis=1, keepdims=True)
        whole = np.isfinite(means).any(axis=2, keepdims=True).sum(axis=1, keepdims=True)
        return np.where(people >= np.minimum(whole, _FEWEST_DRAWN), means, np.nan)

    @cached_property
    def pairs(self) -> list[tuple[int, int, bool]]:
        """Cells that differ in one factor, and whether that lies within people."""
        cells, found = self.tested.cells, []
        for a, b in combinations(range(len(cells)), 2):
            apart = [f for f in self.tested.design.factors if cells[a][f.name] != cells[b][f.name]]
            found += [(a, b, apart[0].within)] if len(apart) == 1 else []
        people = np.isfinite(self.curves).any(axis=2).sum(axis=1).tolist()
        # A handful of people can be permuted in too few ways for any difference to stand out.
        ways = (
            2 ** (people[a] - 1) if within else comb(people[a] + people[b], people[a])
            for a, b, within in found
        )
        reachable = len(found) / apa.ALPHA < max(ways, default=0)
        return found if reachable and len(found) <= _MOST_PAIRS else []

    @cached_property
    def spans(self) -> list[DifferingSpan]:
        after = self.epochs.times_s > min(self.tested.settings.from_s, 0)
        times_s, found = self.epochs.times_s[after], []
        half_s = (self.epochs.times_s[1] - self.epochs.times_s[0]) / 2
        for a, b, within in self.pairs:
            first, second = self.curves[a][:, after], self.curves[b][:, after]
            p, lead = _corrected_over_time(first, second, within)
            p = np.minimum(p * len(self.pairs), 1)
            for sign in (1, -1):
                higher, lower = (self.names[a], self.names[b])[::sign]
                for start, stop in zip(*runs((p < apa.ALPHA) & (sign * lead > 0)), strict=True):
                    ends_s = np.array([times_s[start] - half_s, times_s[stop - 1] + half_s])
                    from_s, to_s = (ends_s.round(6) + 0).tolist()
                    least = float(p[start:stop].min())
                    found.append(DifferingSpan(higher, lower, from_s, to_s, least))
        return found

    def blocks(self) -> Iterator[Block]:
        design, times_s = self.tested.design, floats(self.epochs.times_s)
        bands = cell_bands(self.tested, self.curves)
        series = [
            ChartSeries(
                name=name,
                mark="line",
                x=times_s,
                y=floats(b.mean),
                low=floats(b.low),
                high=floats(b.high),
            )
            for name, b in zip(self.names, bands, strict=True)
        ]
        # With two factors or more, each level of the last gets a chart, all on the same axes.
        apart = (
            [f.name for f in (*design.within, *design.between)][-1:]
            if len(design.factors) > 1
            else []
        )
        panels: dict[str, dict[str, ChartSeries]] = defaultdict(dict)
        for cell, own in zip(self.tested.cells, series, strict=True):
            rest = {name: level for name, level in cell.items() if name not in apart}
            panel = cell_name(design, {name: cell[name] for name in apart})
            panels[panel][own.name] = own.model_copy(
                update={"name": cell_name(design, rest) or "Mean"}
            )
        drawn = np.array([(b.low, b.mean, b.high) for b in bands])
        low, high = float(np.nanmin(drawn)), float(np.nanmax(drawn))
        step = 0.04 * (high - low) or 0.1
        for name, lines in panels.items():
            bars = list(self._bars(lines, low, step))
            verdict = "Bars below mark where two differ" if bars else "No two differ significantly"
            chart = Chart(
                title="Response over time" + f": {name}" * bool(name),
                note=f"Means with {interval_words(design)}"
                + (", which compare lines with each other only." if design.within else ".")
                + f" {verdict}, corrected over all times and pairs." * bool(self.pairs),
                x=Axis(label="Time from the onset (s)"),
                y=Axis(label=self.epochs.label, limits=(low - (len(bars) + 1) * step, high + step)),
                series=[*lines.values(), *bars],
                guides=self._guides(),
                size="half" if apart else "full",
            )
            yield chart
        if self.tested.settings.single_people:
            yield from self._people(
                chart.model_copy(update={"y": Axis(label=self.epochs.label)}), series
            )

    def table(self) -> list[Block]:
        rows: list[list[Cell]] = [
            [f"{s.higher} > {s.lower}", s.from_s, s.to_s, apa.p_value(s.p)] for s in self.spans
        ]
        headings = ["Comparison", "From (s)", "To (s)", "Least corrected p"]
        note = f"In the curve that is drawn: {self.epochs.label}."
        return [apa_table("Where the responses differ", headings, rows, note)] if rows else []

    def _guides(self) -> list[Guide]:
        settings = self.tested.settings
        scored = self.tested.scores.quantity.is_response
        start_s, end_s = settings.latency_s if scored else (settings.from_s, settings.end_s)
        marks = [(0.0, "Onset")] + [mark for mark in ((start_s, "Window"), (end_s, "")) if mark[0]]
        return [Guide(axis="x", value=at or 0, label=label) for at, label in marks]

    def _bars(
        self, lines: dict[str, ChartSeries], low: float, step: float
    ) -> Iterator[ChartSeries]:
        found = defaultdict(list)
        for span in self.spans:
            if lines.keys() >= {span.higher, span.lower}:
                found[f"{lines[span.higher].name} > {lines[span.lower].name}"].append(span)
        for place, (name, own) in enumerate(found.items(), 1):
            x: list[Cell] = [at for span in own for at in (span.from_s, span.to_s, span.to_s)]
            height = low - place * step
            yield ChartSeries(name=name, mark="line", x=x, y=[height, height, None] * len(own))

    def _people(self, chart: Chart, means: list[ChartSeries]) -> Iterator[Chart]:
        for whole, curves in zip(means, self.curves, strict=True):
            people = zip(self.tested.design.person.levels, curves, strict=True)
            lines = {code: [*floats(own), None] for code, own in people if np.isfinite(own).any()}
            each = ChartSeries(
                name="One person",
                mark="line",
                x=[*whole.x, whole.x[-1]] * len(lines),
                y=[y for own in lines.values() for y in own],
                labels=[code for code, own in lines.items() for _ in own],
                colour="muted",
                faint=True,
            )
            own_mean = whole.model_copy(update={"colour": "model", "low": None, "high": None})
            about = {"title": f"Each person: {whole.name}", "note": "", "size": "third"}
            yield chart.model_copy(update=about | {"series": [each, own_mean], "individual": True})


def _corrected_over_time(first: Floats, second: Floats, within: bool) -> tuple[Floats, Floats]:
    """A p-value for each time, and how far the first lies above the second."""
    sides = [first - second] if within else [first, second]
    sides = [side[np.isfinite(side).any(axis=1)] for side in sides]
    if min(map(len, sides)) < 2:
        return np.ones(first.shape[1]), np.zeros(first.shape[1])
    means = [mean(side) for side in sides]
    if within:
        return differs_from_zero(sides[0]), means[0]
    groups = np.repeat([0, 1], [len(side) for side in sides])
    return groups_differ(np.vstack(sides), groups), means[0] - means[1]
