"""Which recording's clock a rating file shares, and where that puts it on the visit clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from processing.alignment.absolute import offset_by_clock
from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.readers.clocks import Times
from processing.readers.ratings_trace import ReadRatings, Trace
from processing.signals import Span

# Two logs that one program starts and stops differ by a sample or two.
_SAME_S, _SAME_SHARE = 1.5, 0.002


@dataclass(frozen=True, eq=False)
class DeviceClock:
    placement: Placement
    span: Span  # of its samples, from the file's start
    first_time_s: float = 0.0  # what its time column reads there
    by_date_s: float | None = None  # where its own date would put it on the visit clock


def by_date(file: ReadRatings, started_at: datetime | None, time_zone: str | None) -> ReadRatings:
    """With dated times counted from `started_at`, when the visit's clock reads zero."""

    def counted(trace: Trace) -> Trace:
        if trace.times_s is None:
            return trace
        first, zero = Times(trace.times_s, trace.clock).moment(trace.times_s[0]), started_at
        if first is None:
            return trace
        if zero is None:
            raise InputError(
                f"{file.name} is timed by date, but neither the trials nor a recording say when "
                "the visit began. Give its times in seconds, or the trials' times as dates."
            )
        if first.tzinfo is None and zero.tzinfo is None:
            first, zero = first.replace(tzinfo=UTC), zero.replace(tzinfo=UTC)
        offset_s = offset_by_clock(first, zero, time_zone)
        return replace(trace, times_s=trace.times_s - trace.times_s[0] + offset_s)

    return replace(file, traces=tuple(map(counted, file.traces)))


@dataclass(frozen=True)
class RatedSpan:
    """When a file's traces begin and end: on their own clock or, if dated, on the visit's."""

    start_s: float
    end_s: float
    dated: bool

    @classmethod
    def of(
        cls, file: ReadRatings, started_at: datetime | None, time_zone: str | None
    ) -> "RatedSpan | None":
        timed = [t for t in by_date(file, started_at, time_zone).traces if t.times_s is not None]
        edges = [float(t.times_s[end]) for t in timed if t.times_s is not None for end in (0, -1)]
        return cls(min(edges), max(edges), timed[0].dated) if timed else None

    def ran_with(self, clock: DeviceClock) -> bool:
        if self.dated and clock.by_date_s is None:
            return False
        slack_s = _SAME_S + _SAME_SHARE * (self.end_s - self.start_s)
        zero_s = self._zero_s(clock)
        edges = zip((self.start_s, self.end_s), clock.span, strict=True)
        return all(abs(own - zero_s - other) <= slack_s for own, other in edges)

    def shared_clock(
        self, clocks: Sequence[DeviceClock], of_trials: DeviceClock | None, trials_in_seconds: bool
    ) -> DeviceClock | None:
        """The recording that started and stopped with it, or else the one that gave the trials."""
        # A list of trials in seconds and ratings in seconds usually come from one computer.
        if trials_in_seconds and not self.dated:
            return None
        together = [clock for clock in clocks if self.ran_with(clock)]
        if of_trials in together:
            return of_trials
        if len({clock.placement for clock in together}) == 1:
            return together[0]
        return None if self.dated else of_trials

    def placement_on(self, clock: DeviceClock) -> Placement:
        return clock.placement.after(Placement(-self._zero_s(clock)))

    def _zero_s(self, clock: DeviceClock) -> float:
        """What its times read at the recording's start."""
        if self.dated:
            return self.start_s if clock.by_date_s is None else clock.by_date_s
        return min(clock.first_time_s, 0.0, key=lambda zero_s: abs(self.start_s - zero_s))
