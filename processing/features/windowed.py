"""Statistics of many windows at once. Windows may overlap, differ in length and be empty."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from processing.missing_values import ratio
from processing.signals import Floats, Ints, Signal

_BLOCK_SAMPLES = 1 << 17  # small enough to stay in the processor's cache
_SORTED_SAMPLES = 256  # so few are sorted as quickly as their middle is found


@dataclass(frozen=True, eq=False)
class Windowed:
    """Window i is `values[first[i]:stop[i]]`. NaN is skipped, and a window of nothing gives NaN."""

    values: Floats
    first: Ints
    stop: Ints

    @classmethod
    def of_signal(cls, signal: Signal, start_s: Floats, end_s: Floats) -> Self:
        return cls(signal.values, signal.index_at(start_s), signal.index_at(end_s))

    @classmethod
    def of_rows(cls, matrix: Floats) -> Self:
        first = np.arange(len(matrix)) * matrix.shape[1]
        return cls(matrix.ravel(), first, first + matrix.shape[1])

    @classmethod
    def of_marks(cls, times_s: Floats, values: Floats, start_s: Floats, end_s: Floats) -> Self:
        """One value for each of the increasing `times_s`."""
        first, stop = np.searchsorted(times_s, [start_s, end_s])
        return cls(np.asarray(values, float), first, stop)

    def difference(self, scale: float = 1.0) -> Self:
        """Successive differences times `scale`, between neighbours inside each window."""
        steps = np.diff(self.values)
        steps *= scale
        first = np.minimum(self.first, len(steps))
        return type(self)(steps, first, np.maximum(self.stop - 1, first))

    def magnitude(self) -> Self:
        return type(self)(np.abs(self.values), self.first, self.stop)

    def blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """Row numbers, and a copy of those windows as the rows of a matrix. Skips empty ones."""
        lengths = self.stop - self.first
        for length in np.unique(lengths[lengths > 0]).tolist():
            rows, at_once = np.flatnonzero(lengths == length), max(_BLOCK_SAMPLES // length, 1)
            if length < _SORTED_SAMPLES and len(rows) < _SORTED_SAMPLES:
                yield rows, self.values[self.first[rows, None] + np.arange(length)]
                continue
            every_window = sliding_window_view(self.values, length)
            for some in np.split(rows, range(at_once, len(rows), at_once)):
                yield some, every_window[self.first[some]]

    def centred_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """`blocks` in double precision, less each window's mean, with 0 for a missing sample."""
        for rows, block in self.blocks():
            centred = block.astype(float, copy=False)
            centred -= self.mean[rows, None]
            if len(self._missing):
                centred[np.isnan(centred)] = 0
            yield rows, centred

    @cached_property
    def count(self) -> Ints:
        lost = np.searchsorted(self._missing, self.stop) - np.searchsorted(
            self._missing, self.first
        )
        return np.maximum(self.stop - self.first - lost, 0)

    @cached_property
    def sum(self) -> Floats:
        """0 for a window of nothing."""
        present = self.values.astype(float)
        present[self._missing] = 0
        return np.nan_to_num(self._reduce(np.add, present))

    @cached_property
    def mean(self) -> Floats:
        return ratio(self.sum, self.count)

    @cached_property
    def variance(self) -> Floats:
        """With n - 1 degrees of freedom."""
        squares = np.zeros(len(self.first))
        for rows, block in self.centred_blocks():
            squares[rows] = np.vecdot(block, block)
        return ratio(squares, np.maximum(self.count - 1, 0))

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    @property
    def mean_deviation(self) -> Floats:
        """The mean distance from the window's mean."""
        distances = np.zeros(len(self.first))
        for rows, block in self.centred_blocks():
            distances[rows] = np.abs(block, out=block).sum(axis=1)
        return ratio(distances, self.count)

    @property
    def rms(self) -> Floats:
        squares = type(self)(np.square(self.values, dtype=float), self.first, self.stop)
        return np.sqrt(squares.mean)

    @cached_property
    def min(self) -> Floats:
        return self._reduce(np.fmin, self.values)

    @cached_property
    def max(self) -> Floats:
        return self._reduce(np.fmax, self.values)

    @property
    def range(self) -> Floats:
        return self.max - self.min

    @cached_property
    def median(self) -> Floats:
        result = np.full(len(self.first), np.nan)
        for rows, block in self.blocks():
            middle = block.shape[1] // 2
            if middle > _SORTED_SAMPLES and (self.count[rows] == block.shape[1]).all():
                block.partition(middle)
                block[:, middle - 1] = block[:, :middle].max(axis=1)
            else:
                block.sort()  # NaN goes last
            middles = np.column_stack([(self.count[rows] - 1) // 2, self.count[rows] // 2])
            result[rows] = np.take_along_axis(block, middles, axis=1).mean(axis=1, dtype=float)
        return result

    @property
    def slope(self) -> Floats:
        """Of the least-squares line, in units a sample."""
        result = np.full(len(self.first), np.nan)
        for rows, block in self.blocks():
            present = ~np.isnan(block)
            place = present * np.arange(block.shape[1], dtype=float)
            place = present * (place - ratio(place.sum(axis=1), self.count[rows])[:, None])
            rise = np.nansum(place * (block - self.mean[rows, None]), axis=1)
            result[rows] = ratio(rise, np.square(place).sum(axis=1))
        return result

    @cached_property
    def _missing(self) -> Ints:
        return np.flatnonzero(np.isnan(self.values))

    def _reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        result = np.full(len(self.first), np.nan)
        # reduceat also reduces what lies between two windows; in order, that is one pass at most.
        rows = np.flatnonzero(self.stop > self.first)
        rows = rows[np.argsort(self.first[rows], kind="stable")]
        if len(rows):
            bounds = np.column_stack([self.first[rows], self.stop[rows]]).ravel()
            padded = np.append(values, values[-1]) if bounds.max() == len(values) else values
            result[rows] = operation.reduceat(padded, bounds)[::2]
        return result
