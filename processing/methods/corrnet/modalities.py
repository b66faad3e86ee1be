"""Which channels each of the two auto-encoders reads."""

from collections.abc import Mapping, Sequence

from processing.errors import InputError
from processing.kinds import Kind
from processing.methods.instances.streams import Stream, source, streams_of

_CARDIAC = {Kind.ECG, Kind.PPG, Kind.HEART_RATE, Kind.BEAT_INTERVAL}
_AUTONOMIC = _CARDIAC | {Kind.EDA, Kind.TEMPERATURE, Kind.RESPIRATION}
_OCULOMOTOR = {Kind.PUPIL, Kind.GAZE, Kind.EOG}


def group_channels(
    channels: Mapping[str, Kind],
    first: Sequence[str] = (),
    second: Sequence[str] = (),
    saccades: bool = False,
) -> tuple[list[Stream], list[Stream]]:
    """The researcher's grouping where given; the channels that they left out form the other."""
    first, second = ([key.casefold() for key in keys] for keys in (first, second))
    first, second = (
        [source(key, channels, saccades) if key in channels else key for key in keys]
        for keys in (first, second)
    )
    channels = {source(key, channels, saccades): kind for key, kind in channels.items()}
    if both := sorted(set(first) & set(second)):
        raise InputError(f"{', '.join(both)} cannot be in both modalities. Take it out of one.")
    if unknown := [key for key in (*first, *second) if key not in channels]:
        raise InputError(
            f"A modality names “{unknown[0]}”, which is not among this run's channels. "
            f"Choose from: {', '.join(channels)}."
        )
    if len(channels) == 1:
        only, *other = streams_of(channels, saccades)
        return (
            ([only], other)
            if other
            else ([only._replace(part="slow")], [only._replace(part="fast")])
        )
    if not first:
        first = [key for key in channels if key not in second] if second else _by_system(channels)
    second = second or [key for key in channels if key not in first]
    if not first or not second:
        raise InputError("One modality has every channel. Move at least one to the other.")
    return (
        streams_of((key for key in channels if key in first), saccades),
        streams_of((key for key in channels if key in second), saccades),
    )


def _by_system(channels: Mapping[str, Kind]) -> list[str]:
    """The first of these divisions that leaves something on both sides."""
    first_kind = next(iter(channels.values()))
    for kinds in (_AUTONOMIC, _CARDIAC, _OCULOMOTOR, {first_kind}):
        inside = [key for key, kind in channels.items() if kind in kinds]
        if 0 < len(inside) < len(channels):
            return inside
    return list(channels)[: len(channels) // 2]
