"""What a video's own content says about its curves and moments."""

from dataclasses import dataclass
from functools import lru_cache

from processing.findings import Axis, Cell, Table
from processing.missing_values import mean
from processing.screening.explained_share import FOLDS, explain
from processing.screening.happenings import HappeningKind, find_happenings, just_before
from processing.screening.moments import ALPHA, Moment
from studies.screening.cohort import Cohort, traced

_happenings = lru_cache(16)(find_happenings)


@dataclass(frozen=True)
class MomentCause:
    """What came just before a moment."""

    text: str
    time_s: float


def causes(moment: Moment, cohort: Cohort) -> list[MomentCause]:
    found = just_before(moment, _happenings(cohort.sources.content), cohort.selection.delay_s)
    return [
        MomentCause(f"“{one.text}”" if one.text else one.kind.capitalize(), one.time_s)
        for one in found
        if cohort.reader.media or one.kind is not HappeningKind.LINE
    ]


def explained_table(cohort: Cohort) -> list[Table]:
    content, rows = cohort.sources.content, list[list[Cell]]()
    for measure in traced(cohort.ratings) + cohort.body if content.duration_s else ():
        if found := explain(mean(measure.values), cohort.sources.grid, content):
            verdict = f"Yes, p = {found.p_value:.2f}" if found.p_value <= ALPHA else "No"
            rows.append([measure.label, *found.alone.values(), found.together, verdict])
    shares = [*map(str.capitalize, content.curves), "Together"]
    table = Table(
        title="How much the picture and sound explain",
        note=f"The share of each mean curve’s variance. Each of {FOLDS} stretches of the video is "
        "predicted from the others. Chance is the same curve moved in time.",
        columns=[
            Axis(label="Curve", format="text"),
            *(Axis(label=label, format="percent") for label in shares),
            Axis(label="More than chance", format="text"),
        ],
        rows=rows,
    )
    return [table] if rows else []
