"""Every visit's channels by quality, worst first."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Participant
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys, channel_labels

GOOD, POOR = 0.9, 0.6
_FIELDS = {
    "visit_id": "recording__visit",
    "visit": "recording__visit__name",
    "participant": "recording__visit__participant__code",
    "participant_excluded": "recording__visit__participant__excluded_reason",
    "consent": "recording__visit__participant__consent",
    "channel_id": "pk",
    "excluded": "excluded_reason",
    "score": "review__score",
    "reason": "review__reason",
}


def tone(score: float) -> str:
    return "good" if score >= GOOD else "warn" if score >= POOR else "bad"


@dataclass(frozen=True)
class QualityCell:
    label: str
    visit_id: int
    visit: str
    participant: str
    participant_excluded: str
    consent: str
    channel_id: int
    excluded: str
    score: float | None  # None until it has been cleaned
    reason: str | None

    @property
    def counts(self) -> bool:
        left_out = (
            self.excluded or self.participant_excluded or self.consent != Participant.Consent.GIVEN
        )
        return self.score is not None and not left_out

    @property
    def rank(self) -> float:
        """Low is bad. What is left out or not yet cleaned comes last."""
        return self.score if self.counts and self.score is not None else 2

    @property
    def tone(self) -> str:
        return tone(self.rank) if self.counts else ""

    @property
    def strength(self) -> int:
        """How strongly to tint it, in per cent."""
        return round(10 + 32 * max(1 - self.rank, 0) ** 0.5)


@dataclass(frozen=True)
class Row:
    cells: list[QualityCell | None]
    worst: QualityCell


@dataclass(frozen=True)
class HeatMap:
    columns: dict[str, str]  # labels by channel key
    rows: list[Row]

    @cached_property
    def several_visits(self) -> bool:
        return len({row.worst.visit for row in self.rows}) > 1

    @cached_property
    def tally(self) -> dict[str, int]:
        tones = [cell.tone for row in self.rows for cell in row.cells if cell]
        return {name: tones.count(name) for name in ("good", "warn", "bad")}


@until_changed
def heat_map(study: Study, order_by: str = "") -> HeatMap:
    """A channel in several pieces shows its worst. `order_by` is a channel key, or else any."""
    channels = Channel.objects.of(study)
    keys = channel_keys(channels)
    columns = channel_labels(keys.values())
    visits: dict[int, dict[str, QualityCell]] = defaultdict(dict)
    by_code = channels.order_by("recording__visit__participant__sort_key", "recording__visit__name")
    for values in by_code.values_list(*_FIELDS.values()):
        fields = dict(zip(_FIELDS, values, strict=True))
        if key := keys.get(fields["channel_id"]):
            cell = QualityCell(columns[key], **fields)
            own = visits[cell.visit_id]
            own[key] = min(own.get(key, cell), cell, key=_badness)

    def badness(own: dict[str, QualityCell]) -> list[float]:
        if order_by in columns:
            return [own[order_by].rank if order_by in own else 3]
        return sorted(cell.rank for cell in own.values())

    rows = [
        Row([own.get(key) for key in columns], min(own.values(), key=_badness))
        for own in sorted(visits.values(), key=badness)
    ]
    return HeatMap(columns, rows)


def _badness(cell: QualityCell) -> tuple[float, bool]:
    return cell.rank, bool(cell.excluded)
