"""A fitted field, with what it takes to run it on other people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.methods.dynamic_field.dynamics import Field
from processing.methods.dynamic_field.fitting import Shape
from processing.signals import Floats


@dataclass(frozen=True, eq=False)
class FieldModel:
    shape: Shape
    free: Floats
    qualities: list[str]
    low: float  # the ratings at outputs 0 and 1
    high: float
    scaling: Floats | None = None  # of the inputs, unless each person scales their own

    def field(self, qualities: Sequence[str]) -> Field:
        """With a site for each quality. One that was not fitted gets the others' mean."""
        shared, by_site = self.shape.split(self.free)
        known = dict(zip(self.qualities, by_site.T, strict=True))
        sites = np.column_stack([known.get(name, by_site.mean(axis=1)) for name in qualities])
        return replace(self.shape, sites=len(qualities)).field(np.append(shared, sites))

    def ratings(self, output: Floats) -> Floats:
        return self.low + (self.high - self.low) * output
