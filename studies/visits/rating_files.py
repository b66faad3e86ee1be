"""A visit's rating files, as its page lists them."""

from dataclasses import dataclass

from studies.catalog.models import Visit
from studies.visits.forms import KeptRatingsForm, clock_choices
from studies.visits.models import KeptRatings, Timebase
from studies.visits.ratings import rates_the_same
from studies.visits.ties import VisitTies


@dataclass(frozen=True)
class RatingFileRow:
    file: KeptRatings
    clocks: dict[str, str]  # empty if it has no times
    replaces: list[KeptRatings]

    @property
    def clock(self) -> str:
        return str(self.file.anchor)

    @property
    def shown(self) -> str:
        return KeptRatingsForm(instance=self.file).shown


def rating_file_rows(visit: Visit) -> list[RatingFileRow]:
    files = list(visit.kept_ratings.select_related("original"))
    if not files:
        return []
    ties, rows = VisitTies(visit), []
    for kept in files:
        clocks = clock_choices(kept) if (span := kept.span(visit)) else {}
        if clocks and kept.anchor == Timebase.AUTOMATIC:
            shared, _ = ties.place_ratings(kept, span)
            clocks[Timebase.AUTOMATIC] += f": {shared or clocks[Timebase.VISIT].lower()}"
        # Of two that rate the same, one has a note that it was left out.
        rivals = [old for old in files if old.pk < kept.pk and (old.notes or kept.notes)]
        rows.append(RatingFileRow(kept, clocks, [r for r in rivals if rates_the_same(kept, r)]))
    return rows
