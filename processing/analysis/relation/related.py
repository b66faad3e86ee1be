"""What relations within and between people share."""

from dataclasses import dataclass

import numpy as np

from processing.analysis import apa
from processing.analysis.background import Omission
from processing.findings import Block
from processing.inference.correlations import Correlation
from processing.missing_values import ratio
from processing.signals import Floats, Mask


@dataclass(frozen=True, eq=False)
class Related:
    """What either kind of relation gives."""

    other: str  # in words
    tests: dict[str, Correlation]
    sentence: str
    charts: list[Block]
    people: list[str]
    rows: Mask
    left_out: list[Omission]
    method: str
    script: list[str]


def verb(found: Correlation) -> str:
    if not found.p < apa.ALPHA:
        return "was not significantly related to"
    return "rose with" if found.r > 0 else "fell with"


def group_means(values: Floats, groups: np.ndarray, rows: Mask, size: int) -> Floats:
    counts = np.bincount(groups[rows], minlength=size)
    return ratio(np.bincount(groups[rows], values[rows], size), counts)
