"""The part of pupil size that only follows the screen's brightness."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from processing.missing_values import known, ratio
from processing.signals import Floats, Ints

_LATENCY_S = 0.25
_MEMORIES_S = (0.2, 0.5, 1.0, 2.0)
_ROOM_LIGHT = 0.02  # of a white screen's, which reaches the eye however dark the picture is
_ALPHA = 0.05
_WEAKEST = -0.15  # a correlation; with less, anything locked to the stimuli could pass
_STRONG = -0.5  # a correlation that needs no test over people
_CHANGE_S = 0.5
_CLEAR_SDS = 3.5


class Watching(NamedTuple):
    """One person's even steps of time."""

    size: Floats
    brightness: Floats  # NaN where nobody knows what the screen showed
    # The reflex is fitted within each stretch, lest a dark clip's emotion be taken for light.
    stretch: Ints


def followed(values: Floats, memory_s: float, step_s: float) -> Floats:
    """As something that closes on each new value exponentially would follow them."""
    from scipy.signal import lfilter

    kept = np.exp(-step_s / memory_s)
    return np.asarray(values[0] + lfilter([1 - kept], [1, -kept], values - values[0]))


def light_parts(people: Sequence[Watching], step_s: float) -> list[Floats] | None:
    """What to take off each person's sizes. None unless pupils clearly shrink with brightness.

    The response's form is the one that fits everyone best; its strength is each person's own.
    """
    if not people:
        return None
    forms = list(product((False, True), _MEMORIES_S))
    fits = np.array([[_fit(one, _drive(one, *form, step_s)) for one in people] for form in forms])
    if not (fitted := np.isfinite(fits[0, :, 0])).any():
        return None
    best = int(known(fits[:, fitted, 0]).mean(axis=1).argmin())
    correlations, slopes = known(fits[best]).T
    drives = [_drive(one, *forms[best], step_s) for one in people]
    if fitted.sum() > 2:
        clear = _clearly_negative(correlations[fitted], len(forms))
    else:
        clear = all(
            slopes[n] < 0 and _answers_changes(people[n], drives[n], step_s)
            for n in np.flatnonzero(fitted).tolist()
        )
    return [slope * drive for slope, drive in zip(slopes, drives, strict=True)] if clear else None


def _drive(one: Watching, by_luminance: bool, memory_s: float, step_s: float) -> Floats:
    """Zero is the mean of what the person saw, which also stands for an unknown screen."""
    light = np.log(one.brightness**2.2 + _ROOM_LIGHT) if by_luminance else one.brightness
    light = known(light - known(light).sum() / max(np.isfinite(light).sum(), 1))
    steps = np.arange(len(light))
    return followed(np.interp(steps - _LATENCY_S / step_s, steps, light), memory_s, step_s)


def _fit(one: Watching, drive: Floats) -> tuple[float, float]:
    """The correlation and the slope, within stretches."""
    used = np.isfinite(one.size + one.brightness)
    stretch = one.stretch[used]
    light, size, shown = (
        part - ratio(np.bincount(stretch, part), np.bincount(stretch))[stretch]
        for part in (drive[used], one.size[used], one.brightness[used])
    )
    if not used.any() or shown.std() < 1e-3 or not size.any():
        return np.nan, np.nan
    shared, spread = float(light @ size), float(light @ light)
    return shared / (spread * float(size @ size)) ** 0.5, shared / spread


def _clearly_negative(correlations: Floats, tries: int) -> bool:
    from scipy.special import stdtr

    count = len(correlations)
    t = correlations.mean() / (correlations.std(ddof=1) / np.sqrt(count) + 1e-12)
    return bool(
        correlations.mean() < (_WEAKEST if stdtr(count - 1, t) < _ALPHA / tries else _STRONG)
    )


def _answers_changes(one: Watching, drive: Floats, step_s: float) -> bool:
    """Whether the pupil moves against the light far more at the true timing than at any other."""
    lag, used = max(round(_CHANGE_S / step_s), 1), np.isfinite(one.size + one.brightness)
    pairs = used[lag:] & used[:-lag] & (one.stretch[lag:] == one.stretch[:-lag])
    if pairs.sum() < 2:
        return False
    changes = np.array([(part[lag:] - part[:-lag])[pairs] for part in (drive, one.size)])
    light, size = np.fft.rfft(changes - changes.mean(axis=1, keepdims=True))
    by_shift = np.fft.irfft(light.conj() * size, pairs.sum())
    return bool(by_shift[0] < -_CLEAR_SDS * by_shift.std())
