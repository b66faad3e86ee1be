"""The label-free features: every trace's mean over spans that widen away from each window."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from processing.cleaning.eeg_bands import BANDS_HZ
from processing.errors import InputError
from processing.features.curves import slow_curves
from processing.kinds import Kind
from processing.methods.context.loop import RATE_HZ, Loop, LoopSpans
from processing.methods.context.traces import (
    AMOUNTS,
    BURSTS,
    LEVEL,
    SPELLS,
    STIRRINGS,
    SWELLS,
    TURNS,
    Readings,
    View,
)
from processing.signals import Floats, Mask, Signal
from processing.windows import Windows
from processing.workspace import Arrays, Workspace

FORMAT_VERSION = 3
MAX_FEATURE_VALUES = 1_000_000_000
_LEAST_PRESENT = 0.5
_STEPS_AN_SD = 256  # whole numbers of these take half the memory, and hold 128 SD either way
_WHOLE_TRIAL_S = 60.0  # stands in for the length, which must not shape the features


class Member(NamedTuple):
    """Names one block of features, in any study."""

    channel: str
    curve: str
    view: str

    @property
    def key(self) -> str:
        return "/".join(self)


@dataclass(frozen=True)
class Layout:
    """The spans read: each half of the window, and beyond either end up to each distance."""

    window_s: float
    distances_s: tuple[float, ...]
    by_person: bool = True  # otherwise curves keep their own levels

    @classmethod
    def choose(cls, window_s: float | None, context_s: float, by_person: bool = True) -> Self:
        window_s = window_s or _WHOLE_TRIAL_S
        shortest_s = max(2.0, window_s / 4)
        halved = [d for d in context_s / 2.0 ** np.arange(12, 0, -1) if d >= shortest_s]
        return cls(window_s, (*map(float, halved), context_s) if context_s else (), by_person)

    @property
    def offsets_s(self) -> Floats:
        """Each span's far end from the window: negative before it, and 0 inside."""
        return np.array([*(-d for d in reversed(self.distances_s)), 0, 0, *self.distances_s])

    @property
    def rich_views(self) -> tuple[View, ...]:
        if not self.by_person:
            return (AMOUNTS,)
        context_s = max(self.distances_s, default=0.0)
        return (BURSTS, STIRRINGS, SPELLS, TURNS, *[SWELLS] * (context_s >= SWELLS.blur_s))

    @property
    def reach_s(self) -> float:
        blur_s = max(view.blur_s for view in self.rich_views)
        return 2 * (max(self.distances_s, default=0.0) + blur_s)

    def views(self, kind: Kind, curve: str) -> tuple[View, ...]:
        if kind is Kind.EDA and curve != "level":
            return ()  # the tonic and phasic parts only repeat the level
        # A cap has dozens of electrodes with several bands each.
        return (LEVEL,) if kind is Kind.EEG and self.by_person else self.rich_views

    @property
    def unit(self) -> float:
        """What a stored 1 stands for."""
        return 1 / _STEPS_AN_SD if self.by_person else 1

    def stored(self, features: Floats) -> Floats:
        if not self.by_person:
            return features
        return np.rint(features / self.unit).clip(-(limit := np.iinfo(np.int16).max), limit)

    def blank(self, *shape: int) -> NDArray[Any]:
        """For windows without a signal. Zero is the person's average; NaN becomes training's."""
        return np.zeros(shape, np.int16) if self.by_person else np.full(shape, np.nan, np.float32)

    def edges(self, starts: Floats, ends: Floats) -> Floats:
        outward = np.array([0, *self.distances_s]) * RATE_HZ
        return np.column_stack(
            [starts[:, None] - outward[::-1], (starts + ends) / 2, ends[:, None] + outward]
        )


def channel_features(
    windows: Windows, channel: str, kind: Kind, layout: Layout, workspace: Workspace
) -> tuple[dict[Member, NDArray[Any]], Mask]:
    """For one person's windows: their `stored` features, and which hold the channel's signal."""
    windows.study.check_unit(channel, [windows.participant[0]])
    blocks: dict[Member, NDArray[Any]] = {}
    present = np.zeros(len(windows), bool)
    placing = np.stack([windows.visit_index, windows.start_s, windows.end_s])
    for name, curves in _curves_by_visit(windows, channel, workspace).items():
        if not (views := layout.views(kind, name)):
            continue
        key = (
            "context",
            FORMAT_VERSION,
            [(visit, curve.fingerprint) for visit, own in curves.items() for curve in own],
            hashlib.sha256(placing.tobytes()).hexdigest(),
            layout,
            [view.name for view in views],
        )
        if found := workspace.cache.arrays(key, partial(_measure, windows, curves, views, layout)):
            present |= found["present"]
            blocks |= {Member(channel, name, view.name): found[view.name] for view in views}
    return blocks, present


def check_size(windows: Windows, channels: Mapping[str, Kind], layout: Layout) -> None:
    traces = sum(
        view.count * (len(BANDS_HZ) if kind is Kind.EEG else 1)
        for kind in channels.values()
        for view in layout.views(kind, "level")
    )
    if len(windows) * traces * len(layout.offsets_s) > MAX_FEATURE_VALUES:
        raise InputError(
            f"{len(windows):,} windows of {len(channels)} channel(s) are more than the context "
            "model can hold in memory. Choose a longer step, or fewer channels."
        )


def _curves_by_visit(
    windows: Windows, channel: str, workspace: Workspace
) -> dict[str, dict[int, list[Signal]]]:
    found: dict[str, dict[int, list[Signal]]] = {}
    for number, visit in enumerate(windows.study.visits):
        if visit.participant == windows.participant[0]:
            curves = slow_curves(windows.study, visit, channel, workspace, RATE_HZ)
            for name, stretches in curves.items():
                found.setdefault(name, {})[number] = stretches
    return found


def _measure(
    windows: Windows,
    curves: Mapping[int, Sequence[Signal]],
    views: tuple[View, ...],
    layout: Layout,
) -> Arrays:
    if (loop := Loop.join(curves)) is None:
        return {}
    visits = windows.visit_index
    starts, ends = loop.places(visits, windows.start_s), loop.places(visits, windows.end_s)
    present = ends - starts >= _LEAST_PRESENT * RATE_HZ * (windows.end_s - windows.start_s)
    length, readings = len(loop.values), Readings(loop)
    spans = LoopSpans(layout.edges(starts[present], ends[present]), length)
    firsts = np.arange(0, length, 2 * RATE_HZ)
    all_round = LoopSpans(layout.edges(firsts, firsts + layout.window_s * RATE_HZ), length)
    blocks = {}
    for view in views:
        block = layout.blank(len(windows), view.count, len(layout.offsets_s))
        for number, trace in enumerate(view.traces(readings)):
            block[present, number] = layout.stored(_read(trace, view, spans, all_round))
        blocks[view.name] = block.reshape(len(windows), -1)
    return {"present": present, **blocks}


def _read(trace: Floats, view: View, spans: LoopSpans, all_round: LoopSpans) -> Floats:
    if not view.scaled:
        return spans.outward(trace - trace.mean()) + trace.mean()
    if not view.sustained:
        return spans.between(trace)
    return spans.outward(trace).clip(min=0) - all_round.outward(trace).clip(min=0).mean(axis=0)
