"""Where a recording lies on the visit clock."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from processing.signals import Event, Floats, Signal

Time = TypeVar("Time", float, Floats)


@dataclass(frozen=True)
class Placement:
    """Visit time = `offset_s` + file time × (1 + `drift_ppm` / 1e6)."""

    offset_s: float = 0.0
    drift_ppm: float = 0.0

    @property
    def stretch(self) -> float:
        return 1 + self.drift_ppm / 1e6

    def to_visit(self, file_s: Time) -> Time:
        return self.offset_s + file_s * self.stretch

    def to_file(self, visit_s: Time) -> Time:
        return (visit_s - self.offset_s) / self.stretch

    @property
    def inverse(self) -> "Placement":
        return Placement(self.to_file(0.0), (1 / self.stretch - 1) * 1e6)

    def after(self, first: "Placement") -> "Placement":
        """`first`, and then this one."""
        return Placement(self.to_visit(first.offset_s), (self.stretch * first.stretch - 1) * 1e6)

    def place_signal(self, signal: Signal) -> Signal:
        """The same samples on the visit clock: drift changes the rate, so nothing is resampled."""
        start_s = self.to_visit(signal.start_s)
        return replace(signal, start_s=start_s, rate_hz=signal.rate_hz / self.stretch)

    def place_events(self, events: Iterable[Event]) -> tuple[Event, ...]:
        return tuple(
            Event(self.to_visit(event.time_s), event.label, event.duration_s * self.stretch)
            for event in events
        )
