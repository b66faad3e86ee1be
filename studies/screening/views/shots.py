import numpy as np
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from processing.missing_values import known, mean, ratio
from processing.screening.curves import Grid, Measure
from processing.signals import Floats, Span
from studies.access.permissions import Request
from studies.pages.conventions import page_of
from studies.screening.cohort import traced
from studies.screening.tables import span_figures
from studies.screening.views.room import asked_cohort

_A_PAGE = 10


@require_safe
def shots(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    """A part of the video's page. `rank` is a measure, highest first, or with a minus lowest."""
    cohort = asked_cohort(request, slug, stimulus_id)
    spans_s, rank = cohort.sources.content.shots_s, request.GET.get("rank", "")
    measures = traced(cohort.ratings) + cohort.body
    order = np.arange(len(spans_s))
    for measure in measures:
        if rank in (measure.name, f"-{measure.name}"):
            means = _means(measure, cohort.sources.grid, spans_s)
            order = np.argsort(-means if rank == measure.name else means, kind="stable")
    page = page_of(request, order.tolist(), _A_PAGE)
    figures = span_figures(cohort, [spans_s[number] for number in page])
    context = {
        "page": page,
        "rank": rank,
        "columns": [
            (heading, measure.name, f"-{measure.name}")
            for heading, measure in zip(figures.headings, measures, strict=True)
        ],
        "rows": [
            (number + 1, *spans_s[number], sum(spans_s[number]) / 2, groups)
            for number, groups in zip(page, figures.rows, strict=True)
        ],
    }
    return render(request, "screening/_shots.html", context)


def _means(measure: Measure, grid: Grid, spans_s: list[Span]) -> Floats:
    """As the table has them, but for every shot of a film at once."""
    firsts, stops = np.array([(one.start, one.stop) for one in map(grid.columns, spans_s)]).T
    totals, counts = (
        np.pad(part.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
        for part in (known(measure.values), np.isfinite(measure.values))
    )
    return mean(ratio(totals[:, stops] - totals[:, firsts], counts[:, stops] - counts[:, firsts]))
