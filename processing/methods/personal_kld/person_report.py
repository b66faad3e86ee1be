"""One person's ranking, gain curve, outliers and class histograms."""

from processing.evaluation.outcome import Outcome
from processing.evaluation.overview import heading
from processing.features.table import FeatureTable
from processing.findings import Axis, Block, Chart, ChartSeries, Colour, Guide, Text
from processing.methods.personal_kld.screening import Screening, negative_class
from processing.methods.reporting import cells, moments
from processing.selection.divergence import class_histograms
from processing.signals import Ints
from processing.windows import Windows


def person_blocks(
    table: FeatureTable, outcome: Outcome, rows: Ints, found: Screening, published: bool
) -> list[Block]:
    """`found` is the screening of `rows`, all of the person's tested windows."""
    columns = [table.columns[place] for place in found.columns]
    ranked = [columns[place].label for place in found.selection.ranking]
    text = f"Selected on all {len(rows):,} windows: {'; '.join(ranked[: found.selection.count])}."
    if not published:
        text += " The scores do not use this choice: each fold made its own."
    if absent := [column.label for column in table.columns if column not in columns]:
        text += f" Constant, or missing too often: {'; '.join(absent)}."
    return [
        Text(title="Selected features", text=text, individual=True),
        _ranking(found, ranked),
        _gain(found, ranked),
        _outliers(outcome.windows, rows, found),
        *_histograms(outcome, found, ranked),
    ]


def _ranking(found: Screening, ranked: list[str]) -> Chart:
    divergences, count = found.selection.divergences[found.selection.ranking], found.selection.count
    parts: list[tuple[str, slice, Colour]] = [
        ("Selected", slice(count), "model"),
        ("Not selected", slice(count, None), "muted"),
    ]
    return Chart(
        title="How far each feature parts the classes",
        x=Axis(format="text"),
        y=Axis(label="KL divergence (bits)"),
        series=[
            ChartSeries(
                name=name, mark="bars", x=list(ranked[own]), y=cells(divergences[own]), colour=c
            )
            for name, own, c in parts
            if ranked[own]
        ],
        bars="overlay",
        horizontal=True,
        individual=True,
    )


def _gain(found: Screening, ranked: list[str]) -> Chart:
    curve = ChartSeries(
        name="Information gain",
        mark="line+points",
        x=list(range(1, len(ranked) + 1)),
        y=cells(found.selection.gains),
        labels=[f"Adds {label}" for label in ranked],
        colour="model",
    )
    return Chart(
        title="Information gain as features are added",
        note="Selection stops where the curve levels off.",
        x=Axis(label="Features, best first", format="integer"),
        y=Axis(label="Information gain (bits)"),
        series=[curve],
        guides=[Guide(axis="x", value=found.selection.count, label="Stop")],
        individual=True,
    )


def _outliers(windows: Windows, rows: Ints, found: Screening) -> Chart:
    middles_s = windows.clip_time_s + (windows.end_s - windows.start_s) / 2
    parts: list[tuple[str, Ints, Colour]] = [
        ("Kept", rows[~found.outliers], "muted"),
        ("Outlier", rows[found.outliers], "warning"),
    ]
    return Chart(
        title="Where the outliers fell",
        note=f"{found.outliers.sum()} of {len(rows):,} windows lie far from the rest of their "
        "class. Click a point to open the signals there.",
        x=heading("Stimulus"),
        y=Axis(label="Middle of the window, from the onset (s)"),
        series=[
            ChartSeries(
                name=name,
                mark="points",
                x=windows.stimulus[own].tolist(),
                y=cells(middles_s[own]),
                moments=moments(windows, own),
                colour=colour,
            )
            for name, own, colour in parts
        ],
        horizontal=True,
        size="full",
        individual=True,
    )


def _histograms(outcome: Outcome, found: Screening, ranked: list[str]) -> list[Chart]:
    kept, negative = ~found.outliers, negative_class(outcome.target.dimensions)
    edges, shares = class_histograms(found.scaled[kept], found.negative[kept].astype(int))
    classes: list[tuple[str, Colour]] = [
        (outcome.target.classes[1 - negative], "muted"),
        (outcome.target.classes[negative], "warning"),
    ]
    return [
        Chart(
            title=label,
            note=f"Rank {rank + 1}{', selected' if rank < found.selection.count else ''}",
            x=Axis(label="Scaled value", limits=(0, 1)),
            y=Axis(label="Share of windows", format="percent"),
            series=[
                ChartSeries(
                    name=name,
                    mark="bars",
                    x=list(cells((edges[place, :-1] + edges[place, 1:]) / 2)),
                    y=cells(own[place]),
                    colour=colour,
                )
                for (name, colour), own in zip(classes, shares, strict=True)
            ],
            bars="overlay",
            size="small",
            individual=True,
        )
        for rank, (place, label) in enumerate(zip(found.selection.ranking, ranked, strict=True))
    ]
