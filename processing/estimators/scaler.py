"""The step before a model that takes no gaps and is swayed by units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from processing.signals import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Scaler:
    """Fills each feature's gaps, then shifts and scales it, by what training rows showed."""

    fill: Floats
    centre: Floats
    spread: Floats
    limit: float = np.inf  # the furthest that a scaled value may lie from 0
    columns: Ints | None = None  # the only ones that it passes on

    @classmethod
    def to_z_scores(cls, x: Floats, fill: Floats | None = None) -> Self:
        """Without `fill`, a gap counts as the mean."""
        x = x if fill is None else np.where(np.isnan(x), fill, x)
        known = ~np.isnan(x)
        counts = known.sum(axis=0)
        centre = np.where(known, x, 0).sum(axis=0) / counts
        deviations = np.where(known, x - centre, 0)
        spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / counts)
        return cls(centre if fill is None else fill, centre, np.where(varies(x), spread, 1))

    @classmethod
    def to_unit_range(cls, x: Floats, columns: Ints) -> Self:
        """For columns that vary. A gap counts as the median."""
        lows, highs = np.fmin.reduce(x[:, columns]), np.fmax.reduce(x[:, columns])
        return cls(medians(x[:, columns]), lows, highs - lows, columns=columns)

    def transform(self, x: Floats) -> Floats:
        x = x.copy() if self.columns is None else x.take(self.columns, axis=1)
        gaps = np.nonzero(np.isnan(x))
        x[gaps] = self.fill[gaps[1]]
        x -= self.centre
        x /= self.spread
        return x.clip(-self.limit, self.limit, out=x)


def varies(x: Floats) -> Mask:
    return np.asarray(np.fmax.reduce(x) > np.fmin.reduce(x))


def medians(x: Floats) -> Floats:
    """0 for a feature that was never seen."""
    return np.nanmedian(np.where(np.isnan(x).all(axis=0), 0, x), axis=0)
