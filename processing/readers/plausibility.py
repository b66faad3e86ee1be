"""Checks a kind that was guessed from a name alone against the channel's values."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from processing.arrays import release
from processing.kinds import Kind
from processing.names import words
from processing.readers.recording import Channel
from processing.readers.units import convert
from processing.signals import Floats

_LOOKED_AT = 100_000
_SLOWEST_WAVEFORM_HZ = 8
_FASTEST_CHANGE_BPM_PER_S = 100
_LARGEST_ECG_MV = 50
_LIKELY = {
    Kind.EDA: (-np.inf, 200),
    Kind.TEMPERATURE: (5, 60),
    Kind.BEAT_INTERVAL: (200, 2500),
    Kind.HEART_RATE: (25, 240),
    Kind.PUPIL: (0.5, 12),
    Kind.ACCELERATION: (-16, 16),
}
_NEVER_ZERO = (Kind.HEART_RATE, Kind.PUPIL)  # devices write 0 or -1 for no reading
_LETTER_UNITS = {
    (Kind.TEMPERATURE, "f"): ("°F", 60, 120),
    (Kind.TEMPERATURE, "k"): ("K", 280, 325),
    **{(kind, "v"): ("V", 0, 0.02) for kind in (Kind.ECG, Kind.EMG, Kind.EEG)},
}
_GRAVITY = {"m/s²": 9.81, "mg": 1000}


def reconsidered(
    channels: Sequence[Channel], guessed: Collection[str], notes: list[str]
) -> list[Channel]:
    """`guessed` names the channels that state no unit. Every change is noted."""
    axes = [c for c in channels if c.name in guessed and c.kind is Kind.ACCELERATION]
    settled = _by_gravity(axes, notes)
    for channel in channels:
        if channel.name in guessed and channel.name not in settled:
            settled[channel.name], note = _reconsider(channel)
            notes += filter(None, [note])
            release(channel.values)
    return [settled.get(channel.name, channel) for channel in channels]


def could_be_heart_rate(values: Floats) -> bool:
    some = values[:_LOOKED_AT]
    readings = some[some > 0]
    if len(readings) <= np.count_nonzero(~np.isnan(some)) / 2:
        return False
    low, high = np.quantile(readings, [0.01, 0.99])
    return bool(low >= 30 and high <= 220)


def _by_gravity(axes: Sequence[Channel], notes: list[str]) -> dict[str, Channel]:
    """Three axes together feel 1 g most of the time, which gives their unit away."""
    if len(axes) != 3 or len({len(axis.values) for axis in axes}) > 1:
        return {}
    lengths = np.linalg.norm([axis.values[:_LOOKED_AT] for axis in axes], axis=0)
    usual = np.median(lengths[lengths > 0]) if (lengths > 0).any() else 0
    if usual < 3:
        return {axis.name: axis for axis in axes}
    found = f"The three axes of acceleration have no unit and add up to about {usual:.3g}"
    for unit, gravity in _GRAVITY.items():
        if abs(usual / gravity - 1) < 0.15:
            notes.append(f"{found}, so they were read as being in {unit}.")
            return {a.name: replace(a, values=convert(a.values, unit, a.kind)[0]) for a in axes}
    notes.append(f"{found}. They were kept as they are; give their kind and unit to use them.")
    return {axis.name: replace(axis, kind=Kind.OTHER, unit="") for axis in axes}


def _reconsider(channel: Channel) -> tuple[Channel, str]:
    kind, some = channel.kind, channel.values[:_LOOKED_AT]
    some = some[np.isfinite(some)]
    if kind in _NEVER_ZERO and np.isin(some[some <= 0], (0, -1)).all():
        some = some[some > 0]
    if kind is Kind.OTHER or not len(some):
        return channel, ""
    usual, largest = float(np.median(some)), float(np.abs(some).max())
    found = f"“{channel.name}” has no unit and values around {usual:.3g}"
    slow = channel.rate_hz is not None and channel.rate_hz < _SLOWEST_WAVEFORM_HZ
    if kind in (Kind.ECG, Kind.PPG) and slow and could_be_heart_rate(some):
        rate = _without_zeros(replace(channel, kind=Kind.HEART_RATE, unit="bpm"))[0]
        return rate, f"{found}, too seldom for a waveform, so it was read as heart rate."
    if kind is Kind.HEART_RATE and not slow and _is_a_wave(some, channel.rate_hz):
        wave = replace(channel, kind=Kind.PPG, unit="")
        return wave, f"{found} that swing too fast for a heart rate, so it was read as a pulse."
    if kind is Kind.BEAT_INTERVAL and 0.25 <= usual <= 2.5:
        in_ms = replace(channel, values=channel.values * 1000)
        return in_ms, f"{found}, so it was read as seconds."
    # One letter after a name may be a lead or a site, so it is a unit only if the values agree.
    letter = "".join(words(channel.name)[-1:])
    unit, least, most = _LETTER_UNITS.get((kind, letter), ("", 0, 0))
    if unit and least < largest < most:
        values = convert(channel.values, unit, kind)[0]
        return replace(channel, values=values), f"“{channel.name}” was read as being in {unit}."
    low, high = _LIKELY.get(kind, (-np.inf, np.inf))
    if not low <= usual <= high or _is_accuracy(channel, some, slow):
        return replace(channel, kind=Kind.OTHER, unit=""), (
            f"{found}, which is not {kind.label.lower()} in {channel.unit}. It was kept as it is; "
            "give its kind and unit to use it as that."
        )
    if kind is Kind.ECG and largest > _LARGEST_ECG_MV:
        return channel, (
            f"“{channel.name}” has no unit and reaches {largest:.3g}, too much for mV. Its beats "
            "are found all the same; give its unit if you need amplitudes."
        )
    return _without_zeros(channel) if kind in _NEVER_ZERO else (channel, "")


def _is_a_wave(values: Floats, rate_hz: float | None) -> bool:
    """It changes faster than a heart can, and crosses its middle with every beat."""
    if rate_hz is None or len(values) < 2 * rate_hz:
        return False
    crossings_hz = np.diff(values > values.mean()).mean() * rate_hz
    smooth = values[:: max(round(rate_hz / 10), 1)]
    change = np.abs(np.diff(smooth)).sum() * rate_hz / len(values)
    no_rate = not could_be_heart_rate(values) and np.ptp(values) > 0
    return bool(crossings_hz > 1 and (change > _FASTEST_CHANGE_BPM_PER_S or no_rate))


def _is_accuracy(channel: Channel, values: Floats, slow: bool) -> bool:
    """`acc` with no axis is as often the share of right answers."""
    spoken = words(channel.name)
    if channel.kind is not Kind.ACCELERATION or "acc" not in spoken or {*"xyz"} & set(spoken):
        return False
    return bool(values.min() >= 0 and (slow or channel.rate_hz is None or not (values % 1).any()))


def _without_zeros(channel: Channel) -> tuple[Channel, str]:
    absent = channel.values <= 0
    if not absent.any():
        return channel, ""
    note = f"{np.count_nonzero(absent):,} values of “{channel.name}” not above 0 count as missing."
    return replace(channel, values=np.where(absent, np.nan, channel.values)), note
