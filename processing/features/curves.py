"""A channel's slow curves on one even grid, for methods and pages that follow a whole visit."""

import math
from dataclasses import replace

import numpy as np

from processing.cleaning.filters import moving_average, sample_at
from processing.features.axes import stand_ins
from processing.features.clean import clean
from processing.features.settings import CleaningSettings
from processing.signals import Floats, Ints, Signal
from processing.study import Study, Visit
from processing.workspace import Workspace

_APART_S = 3600.0


def stretch_numbers(start_s: Floats, end_s: Floats) -> Ints:
    """Numbers spans in time order, with a new number after each break of over an hour.

    A file with a wrong date can lie years from the rest, so nothing may fill such a break.
    """
    order = np.argsort(start_s, kind="stable")
    breaks = start_s[order][1:] - np.maximum.accumulate(end_s[order])[:-1] > _APART_S
    numbers = np.zeros(len(order), int)
    numbers[order[1:]] = np.cumsum(breaks)
    return numbers


def slow_curves(
    study: Study,
    visit: Visit,
    channel: str,
    workspace: Workspace | None = None,
    rate_hz: float = 4.0,
    settings: CleaningSettings | None = None,
) -> dict[str, list[Signal]]:
    """Each curve's stretches, usually one, in which pieces are joined with NaN between.

    The main curve comes first; an unusable channel has none. Samples fall on multiples of
    `1 / rate_hz` on the visit's clock, so channels line up.
    """
    curves: dict[str, list[Signal]] = {}
    for axis in (channel, *stand_ins(channel, study.channels)):
        pieces = study.pieces(visit, axis)
        numbers = stretch_numbers(*np.reshape([(p.start_s, p.end_s) for p in pieces], (-1, 2)).T)
        for number in np.unique(numbers):
            near = [pieces[place] for place in np.flatnonzero(numbers == number)]
            for name, curve in _joined(near, visit, workspace, rate_hz, settings).items():
                curves.setdefault(name, []).append(curve)
        if curves:
            break
    return curves


def _joined(
    pieces: list[Signal],
    visit: Visit,
    workspace: Workspace | None,
    rate_hz: float,
    settings: CleaningSettings | None,
) -> dict[str, Signal]:
    first = math.ceil(pieces[0].start_s * rate_hz)
    times_s = np.arange(first, max(piece.end_s for piece in pieces) * rate_hz) / rate_hz
    joined: dict[str, Signal] = {}
    for piece in pieces:
        for name, found in clean(piece, visit.signals, workspace, settings).curves.items():
            if name not in joined:
                nothing = np.full(len(times_s), np.nan)
                joined[name] = replace(
                    found, values=nothing, rate_hz=rate_hz, start_s=first / rate_hz
                )
            rows = slice(*np.searchsorted(times_s, [found.start_s, found.end_s]))
            if len(found.values):
                samples = sample_at(moving_average(found, 1 / rate_hz), times_s[rows])
                np.copyto(joined[name].values[rows], samples, where=~np.isnan(samples))
    return joined
