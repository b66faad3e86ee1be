"""A recording, or one trial's part of it, while it is being placed on a visit's clock."""

from dataclasses import dataclass, replace

from processing.alignment.trials import at_edge
from processing.layouts.lab_file import Extent, LabFile
from processing.names import code_key
from processing.signals import Event, Span


@dataclass(eq=False)
class Piece:
    file: LabFile
    extent: Extent
    offset_s: float = 0.0

    @property
    def stimulus(self) -> str:
        return self.extent.stimulus or self.file.stimulus

    @property
    def name(self) -> str:
        return self.file.group.name + f" ({self.extent.stimulus})" * bool(self.extent.stimulus)

    @property
    def span(self) -> Span:
        return self.extent.span[0] + self.offset_s, self.extent.span[1] + self.offset_s

    @property
    def events(self) -> list[Event]:
        """On the visit clock: those that may start a trial, at their onsets."""
        named = set(map(code_key, self.file.answers.stimuli))
        return [
            replace(event, time_s=event.time_s + self.offset_s)
            for event in at_edge(self.extent.events, self.file.answers.edge)
            if not named or code_key(event.label) in named
        ]
