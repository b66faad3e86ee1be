"""Frames shrunk to a few thousand pixels, which is all that cuts, brightness and motion need."""

from dataclasses import dataclass
from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from processing.signals import Floats

WIDTH, HEIGHT = 64, 36
_TINT_WIDTH, _TINT_HEIGHT = 16, 9
_SAMPLES = 3  # across and down each pixel
# In these the planes can be sampled where they lie, at a tenth of the cost of scaling them.
_PLANAR = {f"{kind}{chroma}p" for kind in ("yuv", "yuvj") for chroma in (420, 422, 444)}

Pixels = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Miniatures:
    """Successive frames. Levels run from 0, black, to 255, white."""

    times_s: Floats
    luma: Pixels  # frames by rows by columns
    tint: Pixels  # frames by the two colour differences by rows by columns; 0 is grey

    def __len__(self) -> int:
        return len(self.times_s)

    def since(self, time_s: float) -> "Miniatures":
        first = np.searchsorted(self.times_s, time_s)
        return Miniatures(self.times_s[first:], self.luma[first:], self.tint[first:])

    def followed_by(self, more: "Miniatures") -> "Miniatures":
        pairs = (self.times_s, more.times_s), (self.luma, more.luma), (self.tint, more.tint)
        return Miniatures(*map(np.concatenate, pairs))


class Shrinker:
    def __init__(self) -> None:
        self._converter = VideoReformatter()
        self._waiting: list[tuple[float, bool, np.ndarray, list[np.ndarray]]] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, frame: av.VideoFrame, time_s: float) -> None:
        if frame.format.name not in _PLANAR:
            size = _SAMPLES * WIDTH, _SAMPLES * HEIGHT
            frame = self._converter.reformat(
                frame, *size, "yuv420p", interpolation="AREA", dst_color_range=ColorRange.MPEG
            )
        luma, *colours = frame.planes
        tint = [_sampled(plane, _TINT_WIDTH, _TINT_HEIGHT) for plane in colours]
        full_range = frame.color_range == ColorRange.JPEG
        self._waiting.append((time_s, full_range, _sampled(luma, WIDTH, HEIGHT), tint))

    def take(self) -> Miniatures:
        """Those added since the last time."""
        times_s, full_range, luma, tint = map(np.array, zip(*self._waiting, strict=True))
        self._waiting = []
        black, white = np.where(full_range, [[0], [255]], [[16], [235]]).astype(np.float32)
        levels = (_averaged(luma) - black[:, None, None]) * (255 / (white - black))[:, None, None]
        return Miniatures(times_s, levels.clip(0, 255), _averaged(tint) - 128)


def _averaged(samples: np.ndarray) -> Pixels:
    return np.asarray(samples.sum(-3, np.uint16) / np.float32(_SAMPLES**2))


def _sampled(plane: av.video.plane.VideoPlane, width: int, height: int) -> np.ndarray:
    places = _places(plane.width, plane.height, plane.line_size, width, height)
    return np.frombuffer(memoryview(plane), np.uint8).take(places, mode="wrap")


@lru_cache(8)
def _places(across: int, down: int, line_size: int, width: int, height: int) -> np.ndarray:
    """Where each sample of each small pixel lies in a plane: samples by rows by columns."""
    rows, columns = (
        ((np.arange(count * _SAMPLES) + 0.5) * size / count / _SAMPLES).astype(int)
        for count, size in ((height, down), (width, across))
    )
    places = (rows[:, None] * line_size + columns).reshape(height, _SAMPLES, width, _SAMPLES)
    return places.transpose(1, 3, 0, 2).reshape(-1, height, width).copy()
