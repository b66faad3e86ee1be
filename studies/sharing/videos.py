"""The screening room's pages, as far as a disclosure allows and with shared runs only."""

from collections.abc import Iterable
from dataclasses import replace

from processing.findings import Axis, Table
from studies.catalog.models import Stimulus
from studies.screening.content import Content, MediaUrl, video_content
from studies.screening.selection import NO_RUN, Reader, Selection
from studies.sharing.disclosure import DisclosedRun


def disclosed_video(
    stimulus: Stimulus,
    asked: Selection,
    reader: Reader,
    runs: Iterable[DisclosedRun],
    media_url: MediaUrl,
) -> Content:
    allowed = {str(shown.run.pk): shown.run for shown in runs if not shown.withheld}
    if asked.run not in (*allowed, NO_RUN):
        usual = next((key for key, run in allowed.items() if not run.brief["classes"]), NO_RUN)
        asked = replace(asked, run=usual)
    return video_content(stimulus, asked, reader, media_url)


def moments_table(content: Content) -> list[Table]:
    """For paper, where the page's list cannot be clicked."""
    texts = [Axis(label=label, format="text") for label in ("Moment", "Size", "Standing")]
    table = Table(
        title="Moments",
        note="p is corrected for looking at every time and dimension.",
        columns=[*texts, *(Axis(label=label) for label in ("From (s)", "To (s)", "p"))],
        rows=[
            [
                *(told.title, told.detail, "Clear" if told.moment.significant else "Tentative"),
                *(told.moment.start_s, told.moment.end_s, told.moment.p_value),
            ]
            for told in content.analysis.moments
        ],
    )
    return [table] if table.rows else []
