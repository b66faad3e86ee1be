"""A channel's slow curves on one even grid, for methods and pages that follow a whole visit."""

import math
from dataclasses import replace

import numpy as np

from processing.cleaning.filters import moving_average, sample_at
from processing.features.axes import stand_ins
from processing.features.clean import clean
from processing.features.settings import CleaningSettings
from processing.signals import Signal
from processing.study import Study, Visit
from processing.workspace import Workspace


def slow_curves(
    study: Study,
    visit: Visit,
    channel: str,
    workspace: Workspace | None = None,
    rate_hz: float = 4.0,
    settings: CleaningSettings | None = None,
) -> dict[str, Signal]:
    """The main curve comes first; an unusable channel has none. Pieces are joined, NaN between.

    Samples fall on multiples of `1 / rate_hz` on the visit's clock, so channels line up.
    """
    axes = (channel, *stand_ins(channel, study.channels))
    found = (
        _joined(study.pieces(visit, axis), visit, workspace, rate_hz, settings) for axis in axes
    )
    return next(filter(None, found), {})


def _joined(
    pieces: list[Signal],
    visit: Visit,
    workspace: Workspace | None,
    rate_hz: float,
    settings: CleaningSettings | None,
) -> dict[str, Signal]:
    if not pieces:
        return {}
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
