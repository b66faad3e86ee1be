"""Missing samples: finding, making and bridging them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from processing.signals import Floats, Ints, Mask, Signal, Span

BRIDGED_GAP_S = 0.05


def with_values(signal: Signal, values: Floats, rate_hz: float | None = None) -> Signal:
    """The same channel with other samples. Unlike `replace`, it drops the old checksum."""
    return replace(signal, values=values, rate_hz=rate_hz or signal.rate_hz, checksum="")


def has_gaps(values: Floats) -> bool:
    return len(values) > 0 and bool(np.isnan(values.min()))


def runs(mask: Mask) -> tuple[Ints, Ints]:
    """The first index, and the index past the last, of each stretch of True."""
    if not mask.any():
        return np.empty(0, int), np.empty(0, int)
    padded = np.concatenate([[False], mask, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[0::2], edges[1::2]


def cover(firsts: Ints, stops: Ints, length: int) -> Mask:
    """The inverse of `runs`. Stretches may overlap, or reach past either end."""
    if not len(firsts):
        return np.zeros(length, bool)
    edges = np.concatenate([firsts, stops]).clip(0, length)
    order = np.argsort(edges)
    depth = np.cumsum(np.repeat([1, -1], len(firsts))[order])
    return np.repeat(np.append(False, depth > 0), np.diff(edges[order], prepend=0, append=length))


def widen(mask: Mask, samples: int) -> Mask:
    firsts, stops = runs(mask)
    return cover(firsts - samples, stops + samples, len(mask))


def long_runs(mask: Mask, samples: float) -> Mask:
    """Only the stretches of True that last more than so many samples."""
    firsts, stops = runs(mask)
    long = stops - firsts > samples
    return cover(firsts[long], stops[long], len(mask))


def within(signal: Signal, spans: Iterable[Span]) -> Mask:
    """Which samples fall in any of the spans."""
    bounds = signal.index_at(np.array(list(spans), float).reshape(-1, 2))
    return cover(bounds[:, 0], bounds[:, 1], len(signal.values))


def blank(signal: Signal, mask: Mask) -> Signal:
    return with_values(signal, np.where(mask, np.nan, signal.values)) if mask.any() else signal


def without_artefacts(signal: Signal) -> Signal:
    """Blanks what a reviewer has marked, and infinite samples."""
    finite = blank(signal, np.isinf(signal.values))
    return blank(finite, within(signal, spans)) if (spans := signal.edits.artefacts) else finite


def fill(values: Floats) -> Floats:
    """Straight lines across every gap, and the nearest value at either end."""
    if not has_gaps(values) or (missing := np.isnan(values)).all():
        return values
    firsts, stops = runs(missing)
    banks = np.unique(np.concatenate([firsts - 1, stops]))
    banks = banks[(banks >= 0) & (banks < len(values))]
    filled = values.copy()
    filled[missing] = np.interp(np.flatnonzero(missing), banks, values[banks])
    return filled


def bridge(signal: Signal, longest_s: float = BRIDGED_GAP_S) -> Signal:
    """Fills gaps of up to `longest_s`, and a single missing sample at any rate."""
    if not has_gaps(signal.values):
        return signal
    too_long = long_runs(np.isnan(signal.values), max(longest_s * signal.rate_hz, 1))
    return blank(with_values(signal, fill(signal.values)), too_long)
