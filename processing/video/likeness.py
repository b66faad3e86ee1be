"""How unlike two frames are, once movement and a change of light are allowed for."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from processing.video.miniatures import Miniatures, Pixels

_REACH = (6, 10)  # the furthest that anything is followed, down and across: a sixth of the frame
_BLOCKS = (3, 4)
_BAR_LEVEL = 6
_FAINT = 3.0  # contrast that is mostly noise
_OTHER_COLOUR = 40.0


def unlikeness(frames: Miniatures, first: int, second: int) -> float:
    """The share of one frame's contrast that the other cannot account for: 0 to about 1."""
    pair = _without_bars(frames.luma[[first, second]])
    # A flash or a fade washes detail out, so the richer frame is the one to imitate the other.
    source, target = sorted(pair, key=lambda picture: -picture.std())
    shape = _left_over(_lit_as(source, target), target)
    return shape + _recolouring(*frames.tint[[first, second]].mean(axis=(2, 3))) / _OTHER_COLOUR


def palette_distance(frames: Miniatures, first: int, second: int) -> float:
    """In levels. It stays small however far the camera moves within one scene."""
    distance = 0.0
    for pair in (frames.luma[[first, second], None], frames.tint[[first, second]]):
        ranked = np.sort(pair.reshape(*pair.shape[:2], -1))
        distance += float(np.abs(ranked[0] - ranked[1]).mean(axis=1).sum())
    return distance


def _without_bars(pair: Pixels) -> Pixels:
    """Black borders would make any two shots of one film look alike."""
    lit = pair.max(axis=0) > _BAR_LEVEL
    rows, columns = (np.flatnonzero(lit.any(axis=axis)) for axis in (1, 0))
    if min(len(rows), len(columns)) < 12:
        return pair
    return pair[:, rows[0] + 1 : rows[-1], columns[0] + 1 : columns[-1]]


def _lit_as(source: Pixels, target: Pixels) -> Pixels:
    """With the target's levels, rank for rank."""
    relit = np.empty(source.size, np.float32)
    relit[source.argsort(axis=None)] = np.sort(target, axis=None)
    return relit.reshape(source.shape)


def _left_over(source: Pixels, target: Pixels) -> float:
    """Each block of the target is matched with the best place for it in the source."""
    height, width = (size // (2 * count) for size, count in zip(target.shape, _BLOCKS, strict=True))
    span = 2 * height * _BLOCKS[0], 2 * width * _BLOCKS[1]
    padded = np.pad(source, [(reach, reach) for reach in _REACH], "edge")
    # The shifts come last, so that NumPy's inner loops are long ones.
    moved = sliding_window_view(padded, [2 * reach + 1 for reach in _REACH])
    moved = moved[: span[0] : 2, : span[1] : 2].reshape(_BLOCKS[0], height, _BLOCKS[1], width, -1)
    blocks = target[: span[0] : 2, : span[1] : 2].reshape(*moved.shape[:-1], 1)
    errors = np.abs(moved - blocks).sum(axis=(1, 3)).min(axis=-1) / (height * width)
    contrast = np.abs(blocks - blocks.mean(axis=(1, 3), keepdims=True)).mean()
    return float(errors.mean() / (contrast + _FAINT))


def _recolouring(first: Pixels, second: Pixels) -> float:
    """The change of mean colour that is left when the stronger is allowed to pale."""
    weak, strong = sorted((first, second), key=lambda tint: float(tint @ tint))
    paling = np.clip(weak @ strong / (strong @ strong + 1e-6), 0, 1)
    return float(np.linalg.norm(weak - paling * strong))
