"""What a network reads of each channel: the whole of it, a band, or the saccades in gaze."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from processing.features.axes import sensor_axes
from processing.features.table import channel_label
from processing.kinds import Kind

Part = Literal["", "slow", "fast", "amplitude", "peak_velocity"]
SACCADE_PARTS: dict[Part, str] = {
    "amplitude": "Saccade amplitude",
    "peak_velocity": "Saccade velocity",
}
_WHOLE: list[Part] = [""]


class Stream(NamedTuple):
    channel: str
    part: Part = ""

    def __str__(self) -> str:
        label = channel_label(self.channel)
        return SACCADE_PARTS.get(self.part) or (
            f"{label} ({self.part} part)" if self.part else label
        )


def source(channel: str, channels: Collection[str], saccades: bool) -> str:
    """The channel itself or, where saccades stand for all axes of gaze, the first of those."""
    return sensor_axes(channel, channels)[0] if _is_gaze(channel) and saccades else channel


def streams_of(channels: Iterable[str], saccades: bool) -> list[Stream]:
    keys = list(channels)
    return [
        Stream(key, part)
        for key in dict.fromkeys(source(key, keys, saccades) for key in keys)
        for part in (SACCADE_PARTS if _is_gaze(key) and saccades else _WHOLE)
    ]


def _is_gaze(channel: str) -> bool:
    return channel.partition(":")[0] == Kind.GAZE
