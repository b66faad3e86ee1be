"""Where one shot gives way to another.

A cut is a sudden change that neither movement nor light accounts for, and that lasts. A fade
through a blank screen counts once, if it leads to another picture, and so does a dissolve.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from processing.signals import Floats, Mask
from processing.video.dissolves import REACHES_S, find_dissolves
from processing.video.likeness import palette_distance, unlikeness
from processing.video.miniatures import Miniatures

CONTEXT_S = 3.5  # how far either side of a cut the evidence for it can lie
_NEAR_S = 0.25
_LONGEST_FLASH_S = 0.5
_LONGEST_DIP_S = 1.0  # a blank screen that stays longer is a shot of its own
_LONGEST_FADE_S = 1.0
_LEAST_CHANGE = 2.5  # levels
_SUDDEN, _LONE = 1.25, 2.0  # times the changes near it
_LARGE = 0.45  # times the contrast
_UNLIKE, _ALIKE, _JUMP = 0.5, 0.4, 0.12
_STANDS_OUT, _STANDS_ALONE = 1.3, 3.5  # times the unlikeness near it
_BLANK = 2.0  # levels, as a standard deviation
_SAME_PALETTE = 10.0
_FLASH_LEVELS = 12.0


def find_cuts(frames: Miniatures, from_s: float, to_s: float) -> list[float]:
    """The time of each new shot's first frame, from `from_s` to just before `to_s`."""
    film = _Film(frames)
    margin_s = 2 * max(REACHES_S)
    cuts = {*film.hard_cuts(from_s - margin_s, to_s + margin_s), *film.cuts_at_blanks()}
    barred = film.blank | np.isin(np.arange(len(frames)), list(cuts))
    cuts_s = frames.times_s[sorted(cuts.union(find_dissolves(frames, barred)))]
    return [float(time_s) for time_s in cuts_s if from_s <= time_s < to_s]


@dataclass
class _Film:
    frames: Miniatures
    judged: dict[tuple[int, int], float] = field(default_factory=dict)

    @cached_property
    def change(self) -> Floats:
        """Of each frame from the one before it."""
        parts = (np.diff(part, axis=0) for part in (self.frames.luma, self.frames.tint))
        return np.append(0, sum(np.abs(d, out=d).mean(tuple(range(1, d.ndim))) for d in parts))

    @cached_property
    def level(self) -> Floats:
        return self.frames.luma.mean(axis=(1, 2))

    @cached_property
    def contrast(self) -> Floats:
        return self.frames.luma[:, 6:-6, 10:-10].std(axis=(1, 2))  # clear of any black borders

    @cached_property
    def blank(self) -> Mask:
        return self.contrast < _BLANK

    def within(self, frame: int, seconds: float) -> range:
        """The frames after this one or, with negative seconds, before it; the nearest first."""
        times_s = self.frames.times_s
        edge = int(np.searchsorted(times_s, times_s[frame] + seconds))
        if seconds > 0:
            return range(frame + 1, min(max(edge, frame + 3), len(times_s)))
        return range(frame - 1, max(min(edge, frame - 2), 0) - 1, -1)

    def unlike(self, first: int, second: int) -> float:
        if (first, second) not in self.judged:
            self.judged[first, second] = unlikeness(self.frames, first, second)
        return self.judged[first, second]

    def same_scene(self, first: int, second: int) -> bool:
        """For frames some way apart, between which much may have moved."""
        palette = palette_distance(self.frames, first, second)
        if self.blank[first] or self.blank[second]:
            return palette < _LEAST_CHANGE
        return palette < _SAME_PALETTE or self.unlike(first, second) < _ALIKE

    def rivals(self, frame: int) -> list[int]:
        """The largest change on each side: the calmer side's first."""
        sides = (self.within(frame, side * _NEAR_S) for side in (-1, 1))
        largest = [side[self.change[side].argmax()] for side in sides if side]
        return sorted(filter(None, largest), key=lambda other: self.change[other])

    def hard_cuts(self, from_s: float, to_s: float) -> Iterator[int]:
        times_s, last = self.frames.times_s, None
        wanted = (times_s >= from_s - _NEAR_S) & (times_s < to_s) & (self.change > _LEAST_CHANGE)
        # It must exceed the change on at least one side of it, which spares most frames a look.
        beside = np.minimum(np.roll(self.change, 1), np.roll(self.change, -1))
        for frame in np.flatnonzero(wanted & (self.change > _SUDDEN * beside)).tolist():
            if self.is_jump(frame) and not self.is_passing(frame):
                if last is None or not (frame == last + 1 or self.is_flash(last - 1, frame)):
                    yield frame
                last = frame

    def is_jump(self, frame: int) -> bool:
        rivals = self.rivals(frame)
        if rivals and self.change[frame] < _SUDDEN * self.change[rivals[0]]:
            return False
        if (blanks := self.blank[frame - 1 : frame + 1]).any():
            return bool(blanks.all()) and self.change[frame] > _FLASH_LEVELS
        large = self.change[frame] > _LARGE * self.contrast[[frame - 1, frame]].min()
        lone = self.change[frame] > _LONE * self.change[rivals].max(initial=0)
        if not (large or lone) or (found := self.unlike(frame - 1, frame)) < _JUMP:
            return False
        usual = (self.unlike(other - 1, other) for other in rivals)
        if found > _UNLIKE and (lone or any(found > _STANDS_OUT * other for other in usual)):
            # In a whip pan every frame is unlike the last. One such neighbour may be a blend.
            near = range(max(frame - 2, 1), min(frame + 3, len(self.frames)))
            restless = (n for n in near if n != frame and self.change[frame] < 4 * self.change[n])
            return sum(found < _STANDS_OUT * self.unlike(n - 1, n) for n in restless) < 2
        # Within one scene, a jump in time leaves most of the picture as it was.
        relit = abs(self.level[frame] - self.level[frame - 1]) > 0.6 * self.change[frame]
        others = (self.unlike(other - 1, other) for other in rivals)
        return lone and not relit and all(found > _STANDS_ALONE * other for other in others)

    def is_flash(self, before: int, after: int) -> bool:
        """Whether the frames between these are few, and brighter than both."""
        if self.frames.times_s[after - 1] - self.frames.times_s[before] > _LONGEST_FLASH_S:
            return False
        return (
            self.level[before + 1 : after].max() > self.level[[before, after]].max() + _FLASH_LEVELS
        )

    def is_passing(self, frame: int) -> bool:
        """Whether it begins or ends a flash or a glitch, after which the shot goes on."""
        luma = self.frames.luma
        jump = np.abs(luma[frame] - luma[frame - 1]).mean()
        for kept, side in ((frame - 1, 1), (frame, -1)):
            if others := self.within(kept + side, side * _LONGEST_FLASH_S):
                nearest = np.abs(luma[others] - luma[kept]).mean((1, 2))
                back = others[nearest.argmin()]
                if nearest.min() > 0.7 * jump:
                    continue
                brief = abs(others[(nearest < 1.5 * nearest.min() + 1).argmax()] - kept) <= 3
                lit = self.level[kept + side] > self.level[[kept, back]].max() + _FLASH_LEVELS
                flash = lit and self.is_flash(*sorted((kept, back)))
                if (brief or flash) and self.same_scene(kept, back):
                    return True
        return False

    def cuts_at_blanks(self) -> Iterator[int]:
        times_s = self.frames.times_s
        edges = np.flatnonzero(np.diff(self.blank, prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2).tolist():
            before, after = self.past_fade(first, -1), self.past_fade(stop - 1, 1)
            sudden = [
                edge
                for edge, lit, full in ((first, first - 1, before), (stop, stop, after))
                if full is not None and self.contrast[lit] > 0.6 * self.contrast[full]
            ]
            if times_s[stop - 1] - times_s[first] > _LONGEST_DIP_S:
                opening = times_s[first] == 0
                yield from sudden + [stop] * (after is not None and not opening)
            elif before is None or after is None:
                brief = times_s[stop - 1] - times_s[first] < _NEAR_S
                yield from [] if brief else sudden
            elif not (self.same_scene(before, after) or self.same_close_by(first, stop)):
                lasting = times_s[stop - 1] - times_s[first] > _NEAR_S
                yield from sudden[: 1 + lasting] or [(first + stop) // 2]

    def same_close_by(self, first: int, stop: int) -> bool:
        """By the nearest frames round a blank that show enough, as less has moved between them."""
        shown = np.flatnonzero(self.contrast > 3 * _BLANK)
        return self.unlike(shown[shown < first][-1], shown[shown >= stop][0]) < _ALIKE

    def past_fade(self, edge: int, side: int) -> int | None:
        """The nearest frame that is fully lit. None if the picture stays too faint to tell."""
        frames = self.within(edge, side * _LONGEST_FADE_S)
        if not frames:
            return None
        contrast = self.contrast[frames]
        # A fade is over where the contrast stops growing.
        growing = contrast[2:] > 1.04 * contrast[:-2]
        ends = np.flatnonzero(~growing & (contrast[:-2] > 3 * _BLANK))
        full = ends[0] if len(ends) else contrast.argmax()
        return frames[full] if contrast[full] > 3 * _BLANK else None
