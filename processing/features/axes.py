"""Channels that are axes of one sensor, told by names that differ only in x, y or z."""

import re
from collections.abc import Collection

from processing.kinds import Kind
from processing.signals import Signal

_AXIS = re.compile(r"[xyz](?![a-z])|^[xyz]")


def _sensor(name: str) -> str:
    return _AXIS.sub("", name.casefold())


def is_other_axis(signal: Signal, other: Signal) -> bool:
    same_sensor = other.kind is signal.kind and _sensor(other.name) == _sensor(signal.name)
    return same_sensor and other.name.casefold() != signal.name.casefold()


def sensor_axes(channel: str, channels: Collection[str]) -> list[str]:
    """Those of `channels` that belong to the same sensor, in order."""

    def sensor_of(key: str) -> tuple[str, str]:
        kind, _, name = key.partition(":")
        return kind, _sensor(name)

    return sorted(key for key in channels if sensor_of(key) == sensor_of(channel))


def stand_ins(channel: str, channels: Collection[str]) -> list[str]:
    """The other axes, any of which gives the whole sensor's curves where this one is missing."""
    if channel.partition(":")[0] not in (Kind.ACCELERATION, Kind.GAZE):
        return []
    return [axis for axis in sensor_axes(channel, channels) if axis != channel]


def sensor_keys(channels: Collection[str]) -> dict[str, str]:
    """For each channel, its key without the axis: just the kind, if that has only one sensor."""
    keys = {channel: channel for channel in channels}
    for channel in (each for each in channels if stand_ins(each, channels)):
        kind, _, name = channel.partition(":")
        alike = [each for each in channels if each.partition(":")[0] == kind]
        only = len(alike) == len(sensor_axes(channel, channels))
        keys[channel] = kind if only else f"{kind}:{_sensor(name).strip(' _-.')}"
    return keys


def is_first_axis(channel: str, channels: Collection[str]) -> bool:
    """Features of a whole sensor are given once, on this channel."""
    return channel == sensor_axes(channel, channels)[0]
