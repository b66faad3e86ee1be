"""A run's audience score as findings."""

from processing.evaluation.audience import AudienceScore
from processing.evaluation.folds import INTERVAL_COVERAGE
from processing.evaluation.overview import heading
from processing.evaluation.protocols import Protocol
from processing.evaluation.summary import Summary
from processing.findings import Axis, Block, Chart, ChartSeries, Guide, Table, Text

_VIEWERS = Axis(label="Viewers", format="integer")


def audience_blocks(summary: Summary, fewest: int = 1) -> list[Block]:
    """None if any video had fewer than `fewest` viewers."""
    if (score := summary.audience) is None or score.fewest_viewers < fewest:
        return []
    text = Text(
        title="The audience’s curve",
        note="The mean of the viewers’ predictions, against the mean of their ratings.",
        text=" ".join([summary.audience_verdict, *_details(score, summary.protocol)]),
        warning=not score.beats_flat,
    )
    return [text, *_viewers_charts(score), _clips_table(score)]


def _details(score: AudienceScore, protocol: Protocol) -> list[str]:
    def within(ends: tuple[float, float] | None) -> str:
        return f" (95% interval over videos {ends[0]:.2f} to {ends[1]:.2f})" if ends else ""

    said = []
    if score.r is not None:
        inside = "" if score.r_within is None else f", and {score.r_within:.2f} within videos"
        said.append(f"Its r is {score.r:.2f}{within(score.r_interval)}{inside}.")
    if score.coverage is not None:
        said.append(
            f"Its {INTERVAL_COVERAGE:.0%} band, {score.band_width:.1f} points wide, held "
            f"{score.coverage:.0%} of the rated curves."
        )
    if protocol is not Protocol.UNSEEN_PEOPLE_AND_CLIPS:
        said.append(f"For a new video, test on “{Protocol.UNSEEN_PEOPLE_AND_CLIPS.label}”.")
    return said


def _viewers_charts(score: AudienceScore) -> list[Chart]:
    sizes = score.by_viewers
    if len(sizes) < 2:
        return []
    enough = next((size.viewers for size in sizes if size.rmse < size.flat_rmse), None)
    takes = f"The error falls below a flat line’s from {enough} viewer{'s' * (enough != 1)}."
    highest = max(max(size.rmse, size.flat_rmse) for size in sizes)
    drawn = "Random viewers’ bodies, against the ratings of the other half of the audience."

    def line(values: list[float | None]) -> list[ChartSeries]:
        x = [size.viewers for size in sizes]
        return [ChartSeries(name="Bodies", mark="line+points", x=[*x], y=values, colour="model")]

    return [
        Chart(
            title="How many viewers it takes",
            note=takes if enough else f"Even {sizes[-1].viewers} do no better than a flat line.",
            x=_VIEWERS,
            y=Axis(label="RMSE (rating units; lower is better)", limits=(0, 1.15 * highest)),
            series=line([size.rmse for size in sizes]),
            guides=[Guide(axis="y", value=sizes[-1].flat_rmse, label="Flat line")],
        ),
        Chart(
            title="Correlation, by viewers",
            note=drawn,
            x=_VIEWERS,
            y=Axis(label="r", format="score"),
            series=line([size.r for size in sizes]),
        ),
    ]


def _clips_table(score: AudienceScore) -> Table:
    banded = score.coverage is not None
    return Table(
        title="The audience’s curve in each video",
        note="The flat line lies at the mean of all the videos’ rated curves.",
        columns=[
            heading("Video"),
            _VIEWERS,
            *(Axis(label=label, format="score") for label in ("r", "RMSE", "Flat line’s RMSE")),
            *[Axis(label="Inside the band", format="percent")] * banded,
        ],
        rows=[
            [one.stimulus, one.viewers, one.r, one.rmse, one.flat_rmse, *[one.coverage] * banded]
            for one in score.clips
        ],
    )
