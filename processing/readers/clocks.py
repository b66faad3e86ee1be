"""Times in seconds, and what they are counted from."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto

from processing.signals import Floats


class Clock(Enum):
    ELAPSED = auto()
    TIME_OF_DAY = auto()  # also h:mm:ss from some start: the two look alike
    WALL = auto()  # seconds since 1970 on a clock whose zone is not stated
    UTC = auto()

    @property
    def dated(self) -> bool:
        return self in (Clock.WALL, Clock.UTC)


@dataclass(frozen=True, eq=False)
class Times:
    seconds: Floats  # NaN for an empty cell
    clock: Clock
    doubt: str = ""  # why the date, though not the time between rows, may be wrong

    def moment(self, seconds: float) -> datetime | None:
        """Aware for UTC, naive for a wall clock, and None for a clock with no date."""
        if not self.clock.dated:
            return None
        zone = UTC if self.clock is Clock.UTC else None
        return datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=float(seconds))
