"""What happens suddenly in a video, and which of that came just before a moment."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from processing.screening.moments import Moment, MomentKind
from processing.signals import Floats, Mask
from processing.stimulus_content import RATE_HZ, StimulusContent

_FLASH, _RELIT = 0.05, 0.15  # of the way from black to white
_LOUDER_LU, _AUDIBLE_LUFS = 6.0, -50.0
_FASTER, _VISIBLE_MOTION = 2.5, 0.002
_APART_S = 1.0
# A rating sets off within about three seconds of its cause, and tops out within five.
_BEFORE_A_CHANGE_S, _BEFORE_A_PEAK_S, _EARLY_S = 3.0, 5.0, 1.0


class HappeningKind(StrEnum):
    LOUD_SOUND = "loud sound"
    FLASH = "flash"
    CUT = "cut"
    BRIGHTENING = "brightening"
    DARKENING = "darkening"
    MOVEMENT = "sudden movement"
    LINE = "line"


class Happening(NamedTuple):
    time_s: float
    kind: HappeningKind
    text: str = ""  # of a line


def find_happenings(content: StimulusContent) -> list[Happening]:
    """In time order."""
    seen = [Happening(time_s, HappeningKind.CUT) for time_s in content.cuts_s]
    if "motion" in content.curves:
        for kind, steps in _in_the_picture(content):
            # One change is named once: a cut alters the light, and a flash stirs the picture.
            known_s = np.sort([-np.inf, *(one.time_s for one in seen), np.inf])
            times_s = _onsets_s(steps)
            after = np.searchsorted(known_s, times_s)
            gaps_s = np.minimum(known_s[after] - times_s, times_s - known_s[after - 1])
            least_s = 0.25 if kind is HappeningKind.FLASH else _APART_S
            seen += [Happening(time_s, kind) for time_s in times_s[gaps_s > least_s].tolist()]
    if "loudness" in content.curves:
        loud_s = _onsets_s(_loud(content.perceived("loudness"))).tolist()
        seen += [Happening(time_s, HappeningKind.LOUD_SOUND) for time_s in loud_s]
    seen += [Happening(line.start_s, HappeningKind.LINE, line.text) for line in content.lines]
    return sorted(seen)


def just_before(
    moment: Moment, happenings: Sequence[Happening], delay_s: float = 0
) -> list[Happening]:
    """The latest of each kind. `delay_s` is how far the ratings were moved earlier."""
    at_the_top = moment.kind in (MomentKind.PEAK, MomentKind.EXTREME)
    reach_s, early_s = (_BEFORE_A_PEAK_S, 0) if at_the_top else (_BEFORE_A_CHANGE_S, _EARLY_S)
    time_s = moment.start_s + delay_s
    near = {one.kind: one for one in happenings if -early_s <= time_s - one.time_s <= reach_s}
    return [near[kind] for kind in HappeningKind if kind in near]


def _in_the_picture(content: StimulusContent) -> Iterator[tuple[HappeningKind, Mask]]:
    light, motion = content.curves["brightness"], content.curves["motion"]
    peak = light if content.brightest is None else content.brightest
    rise = peak - _around(light, -0.2, 0).min(axis=1)
    over_recent = peak - np.median(_around(light, -1, 0), axis=1)
    fall = peak - _around(light, 0, 1.5)[:, 1:].min(axis=1)
    yield HappeningKind.FLASH, (np.minimum(rise, over_recent) > _FLASH) & (fall > rise / 2)
    change = light - _around(light, -0.5, 0)[:, 0]
    yield HappeningKind.BRIGHTENING, change > _RELIT
    yield HappeningKind.DARKENING, change < -_RELIT
    lasting = _around(motion, 0, 0.3).min(axis=1)
    usual = np.percentile(_around(motion, -3, 0), 75, axis=1)
    yield HappeningKind.MOVEMENT, lasting > _FASTER * usual + _VISIBLE_MOTION


def _loud(loudness: Floats) -> Mask:
    """Louder than the last few seconds too, or each word after a pause would count."""
    usual = np.percentile(_around(loudness, -6, -0.3), 75, axis=1)
    sudden = loudness - _around(loudness, -0.4, 0).min(axis=1) > _LOUDER_LU
    return sudden & (loudness > np.maximum(usual + _LOUDER_LU, _AUDIBLE_LUFS))


def _around(values: Floats, from_s: float, to_s: float) -> Floats:
    """For each step, a row of the steps from and to these times after it."""
    first, stop = round(from_s * RATE_HZ), round(to_s * RATE_HZ)
    padded = np.pad(values, (-first, max(stop, 0)), "edge")
    return sliding_window_view(padded, stop - first)[: len(values)]


def _onsets_s(steps: Mask) -> Floats:
    times_s = np.flatnonzero(steps) / RATE_HZ
    return times_s[np.diff(times_s, prepend=-np.inf) > _APART_S]
