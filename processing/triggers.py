"""Events from sampled channels: trigger lines, or a column of label codes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from processing.signals import Event, Floats, Ints, Signal

_Run = tuple[int, int, float]  # first sample, stop, code


def has_two_levels(values: Floats) -> bool:
    """As a trigger line has, whatever it is called."""
    return len(np.unique(values[:10_000])) <= 2 and len(np.unique(values)) <= 2


def label_events(signal: Signal) -> tuple[Event, ...]:
    """One event for each stretch over which a label column keeps one value."""
    return _events(signal, _runs(_held(signal.values)))


def trigger_events(
    signal: Signal, debounce_s: float = 0.02, shortest_s: float | None = None, digital: bool = False
) -> tuple[Event, ...]:
    """One event for each pulse, labelled with its code. The line may rest low or high.

    Breaks of up to `debounce_s` within a pulse are closed, then pulses under `shortest_s` are
    dropped. By default those are spikes of a sample or two, if the line has much longer pulses.
    `digital` says that every value is a code; otherwise that is judged from the values.
    """
    values = _held(signal.values)
    if len(values) < 2:
        return ()
    steady = np.count_nonzero(np.diff(values)) < 0.05 * len(values) or len(np.unique(values)) <= 8
    digital = digital or (steady and np.array_equal(values, np.round(values)))
    runs = _coded_pulses(values) if digital else _analogue_pulses(values)

    pulses: list[_Run] = []
    for first, stop, code in runs:
        if (
            pulses
            and pulses[-1][2] == code
            and first - pulses[-1][1] <= debounce_s * signal.rate_hz
        ):
            first = pulses.pop()[0]
        pulses.append((first, stop, code))
    if shortest_s is None:
        spike = max(2, 0.003 * signal.rate_hz)
        whole = [stop - first for first, stop, _ in pulses if first and stop < len(values)]
        shortest = min(spike + 1, max(whole, default=0) / 4)
    else:
        shortest = shortest_s * signal.rate_hz - 1e-6
    pulses = [pulse for pulse in pulses if pulse[1] - pulse[0] >= shortest]
    if not digital:
        pulses = [(a, b, round(float(np.median(values[a:b])))) for a, b, _ in pulses]
    return _events(signal, pulses)


def line_events(lines: Sequence[Signal]) -> tuple[Event, ...]:
    """The pulses of one line for each condition, labelled with their line's name."""
    events = (replace(event, label=line.name) for line in lines for event in trigger_events(line))
    return tuple(sorted(events, key=lambda event: event.time_s))


def coded_events(lines: Sequence[Signal]) -> tuple[Event, ...]:
    """The codes that lines spell, the first line counting 1, the next 2, the next 4.

    A single line carries its codes as its levels.
    """
    if len(lines) < 2:
        return trigger_events(lines[0]) if lines else ()
    edges = sorted(
        (event.time_s + lag_s, sign * 2**bit)
        for bit, line in enumerate(lines)
        for event in trigger_events(line)
        for lag_s, sign in ((0, 1), (event.duration_s, -1))
    )
    # Lines that switch together may be sampled on either side of the switch.
    settle_s = 1.5 / min(line.rate_hz for line in lines)
    switches: list[list[tuple[float, int]]] = []
    for edge in edges:
        # A line that switches twice has sent a pulse, however short.
        again = switches and any(change == -edge[1] for _, change in switches[-1])
        if not switches or edge[0] - switches[-1][0][0] > settle_s or again:
            switches.append([])
        switches[-1].append(edge)
    events, code = [], 0
    for switch, following in pairwise(switches):
        if code := code + sum(change for _, change in switch):
            events.append(Event(switch[0][0], str(code), following[0][0] - switch[0][0]))
    return tuple(events)


def _held(values: Floats) -> Floats:
    """Each missing sample takes the value before it."""
    known = np.isfinite(values)
    if known.all() or not known.any():
        return np.asarray(values) if known.all() else np.empty(0)
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def _runs(values: Floats | Ints) -> list[_Run]:
    if not len(values):
        return []
    firsts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    stops = [*firsts[1:].tolist(), len(values)]
    return list(zip(firsts.tolist(), stops, values[firsts].tolist(), strict=True))


def _coded_pulses(values: Floats) -> list[_Run]:
    middle = float(np.median(values))
    share = np.mean(values == middle)
    if share > 0.5 and values[0] == values[-1] == middle:
        rest = middle
    else:
        rest = middle if share > 0.5 and not (values == 0).any() else 0
    return [run for run in _runs(values) if run[2] != rest]


def _analogue_pulses(values: Floats) -> list[_Run]:
    # The levels are sought without spikes first, then with them, in case the pulses are that short.
    for width in (5, 1):
        low, high = _extremes(values, min(width, len(values)))
        upper = values > (low + high) / 2
        if upper.all() or not upper.any():
            continue
        rests_high = upper[0] and upper[-1] and upper.mean() > 0.5
        resting = upper if rests_high else ~upper
        rest = np.median(values[resting])
        away = (rest - values) if rests_high else (values - rest)
        noise = 1.4826 * np.median(np.abs(away[resting]))
        height = np.median(away[~resting])
        if height > 6 * noise:
            # Two thresholds, so that noise on an edge does not switch the state to and fro.
            rise = np.clip(8 * noise, 0.15 * height, 0.6 * height)
            state = np.where(away > rise, 1.0, np.where(away < 0.6 * rise, 0.0, np.nan))
            return [run for run in _runs(_held(state)) if run[2]]
    return []


def _extremes(values: Floats, width: int) -> tuple[float, float]:
    """The lowest and highest levels that last for `width` samples."""
    shifted = sliding_window_view(values, width).T
    return float(shifted.max(axis=0).min()), float(shifted.min(axis=0).max())


def _events(signal: Signal, runs: list[_Run]) -> tuple[Event, ...]:
    rate_hz = signal.rate_hz
    return tuple(
        Event(signal.start_s + first / rate_hz, f"{code:.10g}", (stop - first) / rate_hz)
        for first, stop, code in runs
    )
