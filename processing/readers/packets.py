"""Wireless samples that were stamped as each packet arrived, put back at their own times."""

import numpy as np

from processing.signals import Floats

_LOOKED_AT = 1 << 16
_LONGEST_PERIOD_S = 1.0  # bunches further apart are separate stretches of recording
_LATE_S = 0.2  # a lasting delay beyond this is lost packets
_STRETCH_S = 2.0  # long enough to hold a packet that came on time


def unbunched(times_s: Floats) -> Floats | None:
    """Evenly spaced times from zero, with gaps kept. None unless the stamps come in packets."""
    steps = np.diff(times_s[:_LOOKED_AT])
    steps = steps[steps < _LONGEST_PERIOD_S]
    if len(steps) < 32 or not np.median(steps) > 0:
        return None
    # A computer's clock that ticks more slowly than samples come bunches them too.
    if not (period_s := _packet_period_s(steps)) and (steps == 0).mean() < 0.1:
        return None
    even = np.maximum.accumulate(_straightened(times_s, float(steps.mean()), _LATE_S + period_s))
    return even - even[0]


def _packet_period_s(steps: Floats) -> float:
    """Zero unless most of the time passes in waits that, unlike dropouts, are many and alike."""
    waits = np.flatnonzero(steps > 3 * steps.mean())
    if len(waits) < 8 or 2 * np.median(steps) > steps.mean():
        return 0.0
    low, usual, high = np.quantile(np.diff(np.cumsum(steps)[waits]), [0.25, 0.5, 0.75])
    return float(usual) if high - low < usual < _LONGEST_PERIOD_S else 0.0


def _straightened(times_s: Floats, step_s: float, longest_wait_s: float) -> Floats:
    """A line under the stamps, as no sample arrives before it is taken, cut where none fits."""
    numbers, steps = np.arange(len(times_s)), np.diff(times_s)
    stretch = max(round(_STRETCH_S / step_s), 2)
    if len(times_s) >= 3 * stretch:
        line = numbers * np.polyfit(numbers, times_s - times_s[0], 1)[0]
        delays = np.minimum.reduceat(times_s - line, numbers[:-stretch:stretch])
        if np.ptp(delays) < _LATE_S / 2 and steps.max() < _STRETCH_S:
            return line + np.median(delays)
        # Cutting near the middle keeps the search short; a break elsewhere comes up later.
        margin = len(steps) // 4
        cut = margin + int(steps[margin:-margin].argmax()) + 1
    elif steps.max(initial=0) > longest_wait_s:
        cut = int(steps.argmax()) + 1
    else:
        return numbers * step_s + (times_s - numbers * step_s).min()
    parts = (_straightened(part, step_s, longest_wait_s) for part in np.split(times_s, [cut]))
    return np.concatenate(list(parts))
