"""A video's moments as a table, for paper, where the page's list cannot be clicked."""

from processing.findings import Axis, Table
from studies.screening.content import VideoPage


def moments_table(content: VideoPage) -> list[Table]:
    texts = [Axis(label=label, format="text") for label in ("Moment", "Size", "Standing", "Test")]
    table = Table(
        title="Moments",
        note="p is corrected for looking at every time and dimension.",
        columns=[
            *texts,
            *(Axis(label=label) for label in ("From (s)", "To (s)")),
            Axis(label="Just before", format="text"),
        ],
        rows=[
            [
                *(told.title, told.detail, "Clear" if told.moment.significant else "Tentative"),
                *(told.p_text, told.moment.start_s, told.moment.end_s),
                ", ".join(cause.text for cause in causes),
            ]
            for told, causes in content.explained_moments
        ],
    )
    return [table] if table.rows else []
