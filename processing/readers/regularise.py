"""From a file's own samples and timestamps to an evenly sampled signal."""

import math
from itertools import accumulate

import numpy as np

from processing.arrays import chunks, release
from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.recording import Channel
from processing.signals import Floats, Signal

_BRIDGED_STEPS = 3.5  # two missing samples, with room for jitter
_EVEN_WITHIN_STEPS = 0.4  # one missing sample puts some timestamp half a step off the line
_BACKWARDS_JITTER_S = 0.25
_LONGEST_GAP_S = 6 * 3600
_STAIRCASE_HZ = 32.0
_SHORTEST_BEAT_S = 0.25
_LONGEST_BEAT_MS = 10_000
_LATE_PACKET_S = 30.0
_BLOCK = 1 << 18


def even_rate(stamps: Floats, unit_s: float = 1.0) -> float | None:
    """The rate, if every timestamp lies on one even grid but for rounding and slight jitter."""
    intervals = len(stamps) - 1
    span = float(stamps[-1] - stamps[0]) if intervals > 0 else 0.0
    if not span > 0:
        return None
    step, worst = span / intervals, 0.0
    # So few timestamps stay near some line even with a sample missing.
    if intervals < 20 and np.ptp(np.diff(stamps)) > 0.6 * step:
        return None
    ramp = np.arange(min(_BLOCK, len(stamps))) * step
    for first in range(0, len(stamps), _BLOCK):
        block = stamps[first : first + _BLOCK]
        errors = block - ramp[: len(block)]
        expected = stamps[0] + first * step
        worst = max(worst, errors.max() - expected, expected - errors.min())
        if not worst < _EVEN_WITHIN_STEPS * step:
            return None
    return _tidy_rate(step * unit_s, (worst + 1e-6 / unit_s) / span)


def usual_rate(times_s: Floats) -> float | None:
    """The rate between gaps, for timestamps with jitter, repeats or missing samples."""
    times_s = _spread_repeats(np.maximum.accumulate(times_s[:_BLOCK]))
    steps = np.diff(times_s)
    steps = steps[steps > 0]
    if not len(steps):
        return None
    typical = np.quantile(steps, 0.5, method="lower")
    steps = steps[steps < 5 * np.quantile(steps, 0.9, method="lower")]
    multiples = np.round(steps / typical)
    on_a_grid = (np.abs(steps / typical - multiples) < 0.2) & (multiples > 0)
    if on_a_grid.mean() > 0.85:
        steps, multiples = steps[on_a_grid], multiples[on_a_grid]
        return _tidy_rate(float(steps.sum() / multiples.sum()), 1e-6 / steps.sum())
    return _tidy_rate(float(steps.mean()), 0)


def _tidy_rate(step_s: float, uncertainty: float) -> float:
    """A whole rate where the timestamps cannot tell it from the measured one."""
    whole = round(1 / step_s)
    return float(whole) if abs(whole * step_s - 1) <= uncertainty else 1 / step_s


def _spread_repeats(times_s: Floats) -> Floats:
    """Samples that share a timestamp, as in one packet or one second, are spaced out after it."""
    firsts = np.flatnonzero(np.diff(times_s, prepend=-np.inf) > 0)
    if len(firsts) in (1, len(times_s)):
        return times_s
    counts = np.diff(firsts, append=len(times_s))
    steps = np.diff(times_s[firsts]) / counts[:-1]
    usual = np.median(steps)
    steps = np.append(np.where(steps > 2 * usual, usual, steps), usual)
    place = np.arange(len(times_s)) - np.repeat(firsts, counts)
    return times_s + place * np.repeat(steps, counts)


def regularise(channel: Channel) -> Signal:
    """Follows the timestamps. Up to two missing samples are bridged; a longer gap is NaN."""
    values, rate_hz, start_s = channel.values, channel.rate_hz, channel.start_s
    if channel.times_s is not None and len(values):
        if channel.kind is Kind.BEAT_INTERVAL and channel.rate_hz is None:
            return _staircase(channel, channel.times_s)
        start_s = float(channel.times_s[0])
        rate_hz = even_rate(channel.times_s)
        if rate_hz is None:
            values, rate_hz = _resample(channel, channel.times_s)
            return Signal(channel.name, channel.kind, channel.unit, rate_hz, values, start_s)
    if rate_hz is None:
        raise _no_rate(channel)
    if channel.kind is not Kind.TRIGGER and any(np.isnan(part.min()) for part in chunks(values)):
        values = _bridge(values)
    return Signal(channel.name, channel.kind, channel.unit, rate_hz, values, start_s)


def check_timing(channel: Channel) -> None:
    """Raises what `regularise` would about a rate or a clock, without resampling."""
    if channel.times_s is None or not len(channel.times_s):
        if channel.rate_hz is None:
            raise _no_rate(channel)
    elif channel.kind is Kind.BEAT_INTERVAL and channel.rate_hz is None:
        _check_clock(channel.name, channel.times_s, _STAIRCASE_HZ, _LATE_PACKET_S)
    else:
        _checked_rate(channel, channel.times_s)


def _checked_rate(channel: Channel, times_s: Floats) -> tuple[float, bool]:
    """The rate between gaps, and whether the timestamps strictly increase."""
    rate_hz = usual_rate(times_s) or channel.rate_hz
    if rate_hz is None:
        raise _no_rate(channel)
    jitter_s = max(_BACKWARDS_JITTER_S, _BRIDGED_STEPS / rate_hz)
    return rate_hz, _check_clock(channel.name, times_s, rate_hz, jitter_s)


def _no_rate(channel: Channel) -> InputError:
    return InputError(
        f"The sampling rate of “{channel.name}” is not known. Give the rate, or the time column "
        "and its unit; in the file, a header such as “time (s)” does that."
    )


def _staircase(channel: Channel, stamps_s: Floats) -> Signal:
    """Each interval held over the time that it spans, so that every one can be recovered."""
    known = (channel.values > 0) & (channel.values < _LONGEST_BEAT_MS)
    if not known.any():
        raise InputError(f"“{channel.name}” holds no beat intervals. Leave the channel out.")
    intervals, stamps_s = channel.values[known], stamps_s[known]
    _check_clock(channel.name, stamps_s, _STAIRCASE_HZ, _LATE_PACKET_S)
    ends_s = np.cumsum(intervals, dtype=float) / 1000
    # A late packet delays some stamps; only skipped beats delay all that follow.
    lasting_delays = np.minimum.accumulate((stamps_s - ends_s)[::-1])[::-1].tolist()
    ends_s += list(
        accumulate(lasting_delays, lambda old, new: new if new - old > _SHORTEST_BEAT_S else old)
    )
    starts_s = ends_s - intervals / 1000
    grid = np.arange(starts_s[0] + 0.5 / _STAIRCASE_HZ, ends_s[-1], 1 / _STAIRCASE_HZ)
    beat = np.searchsorted(ends_s, grid).clip(max=len(ends_s) - 1)
    values = np.where(grid > starts_s[beat] - 1e-6, intervals[beat], np.nan)
    start_s = float(starts_s[0] + 0.5 / _STAIRCASE_HZ)
    return Signal(channel.name, channel.kind, channel.unit, _STAIRCASE_HZ, values, start_s)


def _bridge(values: Floats) -> Floats:
    edges = np.flatnonzero(np.diff(np.isnan(values), prepend=False, append=False))
    firsts, stops = edges[0::2], edges[1::2]
    short = (stops - firsts < _BRIDGED_STEPS - 1) & (firsts > 0) & (stops < len(values))
    if short.any():
        firsts, stops, bridged = firsts[short], stops[short], np.array(values)
        step = (bridged[stops] - bridged[firsts - 1]) / (stops - firsts + 1)
        bridged[firsts], bridged[stops - 1] = bridged[firsts - 1] + step, bridged[stops] - step
        release(values)
        return bridged
    release(values)
    return values


def _resample(channel: Channel, times_s: Floats) -> tuple[Floats, float]:
    rate_hz, increasing = _checked_rate(channel, times_s)
    longest_s = _BRIDGED_STEPS / rate_hz
    if not increasing:
        times_s = _spread_repeats(np.maximum.accumulate(times_s))

    count = math.floor((times_s[-1] - times_s[0]) * rate_hz + 0.5) + 1
    even = np.full(count, np.nan, np.result_type(channel.values.dtype, np.float32))
    for first in range(0, count, _BLOCK):
        grid = times_s[0] + np.arange(first, min(first + _BLOCK, count)) / rate_hz
        low, high = np.searchsorted(times_s, [grid[0] - longest_s, grid[-1] + longest_s])
        near = slice(max(low - 1, 0), high + 1)
        known = ~np.isnan(channel.values[near])
        if known.any():
            at, samples = times_s[near][known], channel.values[near][known]
            even[first : first + _BLOCK] = (
                _hold(grid, at, samples, 1 / rate_hz)
                if channel.kind is Kind.TRIGGER
                else _interpolate(grid, at, samples, 1 / rate_hz, longest_s)
            )
        release(channel.values)
    return even, rate_hz


def _hold(grid: Floats, at: Floats, samples: Floats, step_s: float) -> Floats:
    return samples[(np.searchsorted(at, grid + step_s / 2) - 1).clip(min=0)]


def _interpolate(
    grid: Floats, at: Floats, samples: Floats, step_s: float, longest_s: float
) -> Floats:
    values = np.interp(grid, at, samples)
    bounds = np.concatenate([[-np.inf], at, [np.inf]])
    gaps = np.flatnonzero(np.diff(bounds) > longest_s)
    # A grid point within half a step of a gap's edge takes the sample at that edge.
    firsts, stops = np.searchsorted(
        grid, [bounds[gaps] + step_s / 2, bounds[gaps + 1] - step_s / 2]
    )
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        values[first:stop] = np.nan
    return values


def _check_clock(name: str, times_s: Floats, rate_hz: float, jitter_s: float) -> bool:
    """Refuses a clock that jumps. True if the timestamps strictly increase."""
    increasing = True
    # Filling gaps must not cost far more memory than the samples themselves.
    mostly_gap = (times_s[-1] - times_s[0]) * rate_hz > max(10 * len(times_s), 2e7)
    for first in range(0, len(times_s) - 1, _BLOCK):
        steps = np.diff(times_s[first : first + _BLOCK + 1])
        back, forward = int(steps.argmin()), int(steps.argmax())
        increasing &= bool(steps[back] > 0)
        hours = round(steps[forward] / 3600)
        changed_hour = hours > 0 and abs(steps[forward] - hours * 3600) < 2 / rate_hz
        if -steps[back] > jitter_s:
            at, way = back, "back"
        elif changed_hour or steps[forward] > _LONGEST_GAP_S:
            at, way = forward, "forward"
        else:
            continue
        raise InputError(
            f"The clock of “{name}” jumps {way} by {abs(steps[at]):,.6g} s after sample "
            f"{first + at + 1:,}, {times_s[first + at] - times_s[0]:,.6g} s into the recording. "
            "Split the file there, or correct its times."
        )
    if mostly_gap:
        raise InputError(
            f"“{name}” has {len(times_s):,} samples at {rate_hz:.6g} Hz but spans "
            f"{times_s[-1] - times_s[0]:,.0f} s, so it is nearly all gaps. Split the file into "
            "its separate recordings, or correct its times."
        )
    return increasing
