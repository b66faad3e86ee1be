"""What a reader asks to see of a video, and what they may."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Protocol

from django.http import QueryDict

from processing.evaluation.attributes import number
from processing.screening.curves import Measure
from processing.signals import Mask
from studies.runs.models import Run

SMALLEST_SHARED_GROUP = 5
OWN, OTHERS, ONE_RATER = "own", "others", "rater:"
NO_RUN = "none"
SHOWINGS = {"": "Mean of all showings", "first": "First showing", "last": "Last showing"}
DELAYS_S = (0, 0.5, 1, 1.5, 2, 3, 4, 5)
MOST_LANES = 8
_FURTHEST_SHIFT_S = 86400


class ReaderMemory(Protocol):
    """The means that a reader may already have."""

    @property
    def key(self) -> object:
        """For the cache of a page that has passed through it."""

    def admitted_times(
        self, stimulus_id: int, step_s: float, measure: Measure, groups: Mask, run: Run | None
    ) -> Mask:
        """When the groups' means may be shown beside them. `run` made a predicted measure."""


@dataclass(frozen=True)
class Reader:
    individuals: bool = False  # codes, single traces, and results from very few people
    media: bool = False
    small_groups: bool = False  # group results from very few people, still without codes
    run_ids: Collection[int] | None = None  # the only runs that may be shown or named; None: all
    compares: bool = False  # may lay any other video of the study over this one
    memory: ReaderMemory | None = None

    @property
    def fewest(self) -> int:
        return 1 if self.individuals or self.small_groups else SMALLEST_SHARED_GROUP

    @property
    def limits(self) -> tuple[object, ...]:
        """All of this that changes what is computed, for a cache's key."""
        return self.individuals, self.fewest, self.memory and self.memory.key


MEMBER = Reader(individuals=True, media=True, compares=True)


@dataclass(frozen=True)
class Selection:
    """Its fields are the address's parameters. A value that fits nothing means the default."""

    split: str = ""  # an attribute
    run: str = ""  # an id, or NO_RUN; empty: the newest that predicts a rating
    raters: str = ""  # OWN, OTHERS or ONE_RATER and a name; empty: the first that there is
    showings: str = ""
    traces: bool = False
    person: str = ""  # whose trace to pick out
    heat: str = ""  # the measure in the heat map
    align: bool = False  # takes out each rater's lag behind the rest
    delay_s: float = 0  # moves all ratings earlier
    moved_only: bool = False
    lane: tuple[str, ...] = ()  # further curves of the body
    versus: str = ""  # the id of another video, to lay over this one
    shift_s: float = 0  # where in this video the other one starts

    @classmethod
    def from_query(cls, query: QueryDict) -> "Selection":
        texts = ("split", "run", "raters", "person", "heat", "versus")
        asked: dict[str, Any] = {name: query.get(name, "") for name in texts}
        asked |= {name: query.get(name) == "on" for name in ("traces", "align", "moved_only")}
        shift_s, showings = number(query.get("shift_s", "")) or 0, query.get("showings", "")
        return cls(
            showings=showings if showings in SHOWINGS else "",
            lane=tuple(dict.fromkeys(query.getlist("lane"))),
            shift_s=shift_s if abs(shift_s) < _FURTHEST_SHIFT_S else 0,
            delay_s=next((s for s in DELAYS_S if str(s) == query.get("delay_s")), 0),
            **asked,
        )

    def allowed_to(self, reader: Reader) -> "Selection":
        """Two views that differ by one person would give that person away by subtraction."""
        if reader.individuals:
            return self if reader.compares else replace(self, versus="")
        return Selection(split=self.split, run=self.run, delay_s=self.delay_s, lane=self.lane)
