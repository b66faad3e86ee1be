"""What a video's page says of another video that is laid over it."""

import numpy as np

from processing.evaluation.overview import p_text
from processing.findings import Axis, Cell, Table
from processing.missing_values import mean
from processing.screening.comparison import MeasurePair, video_differences
from processing.screening.curves import Measure
from processing.screening.moments import Moment
from studies.screening.body import is_centred
from studies.screening.cohort import Cohort, traced


def _pairs(own: list[Measure], others: dict[str, Measure]) -> list[MeasurePair]:
    return [MeasurePair.of(one, others[one.name]) for one in own if one.name in others]


def pairs_over_time(cohort: Cohort) -> list[MeasurePair]:
    if cohort.rival is None:
        return []
    own, others = (traced(each.unaligned) + each.body for each in (cohort, cohort.rival))
    return _pairs(own, cohort.laid_over(others, own))


def rival_moments(cohort: Cohort) -> list[Moment]:
    if cohort.rival is None:
        return []
    codes = cohort.sources.stimulus.code, cohort.rival.sources.stimulus.code
    return video_differences(pairs_over_time(cohort), cohort.sources.grid, codes)


def rival_table(cohort: Cohort) -> list[Table]:
    """Of each whole video. A curve that is a change from its own mean has no level to compare."""
    if cohort.rival is None:
        return []
    from processing.inference.p_values import holm_adjusted

    own = [one for one in cohort.ratings + cohort.body if not is_centred(one)]
    others = cohort.on_scales(cohort.rival.ratings + cohort.rival.body, own)
    tested = [(pair, test) for pair in _pairs(own, others) if (test := pair.contrast())]
    rows: list[list[Cell]] = [
        [
            pair.first.title,
            *(float(mean(mean(one.values, 1))) for one in (pair.first, pair.second)),
            test.estimate,
            f"{test.low:.2f} to {test.high:.2f}" if np.isfinite(test.low) else None,
            p_text(p_value) if np.isfinite(p_value) else None,
            f"{test.participants} who saw {'both' if pair.paired else 'one'}",
        ]
        for (pair, test), p_value in zip(
            tested, holm_adjusted([t.p for _, t in tested]), strict=True
        )
    ]
    numbers = (cohort.sources.stimulus.code, cohort.rival.sources.stimulus.code, "Difference")
    table = Table(
        title="The two videos",
        note="Each person’s mean over the whole video. p is from a paired t-test or, between "
        "different people, Welch’s, with Holm’s adjustment.",
        columns=[
            Axis(label="Curve", format="text"),
            *(Axis(label=label) for label in numbers),
            *(Axis(label=label, format="text") for label in ("95% interval", "p", "People")),
        ],
        rows=rows,
    )
    return [table] if rows else []
