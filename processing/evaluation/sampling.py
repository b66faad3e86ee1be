"""A cap on training windows, for models whose cost grows faster than their data."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from processing.evaluation.folds import Fold

TrainingCap = Annotated[
    int,
    Field(
        ge=50,
        le=10_000,
        title="Most training windows",
        description="A fold with more trains on a seeded sample of this many. All test windows "
        "are scored.",
        json_schema_extra={"advanced": True},
    ),
]


def capped(fold: Fold, limit: int) -> Fold:
    """A seeded sample of about `limit` training rows, in which each class keeps its share."""
    if len(fold.train) <= limit:
        return fold
    random = np.random.default_rng(fold.seed)
    strata = np.zeros(len(fold.train)) if fold.target.is_continuous else fold.labels
    classes = (np.flatnonzero(strata == label) for label in np.unique(strata))
    shares = [
        random.choice(rows, -(-len(rows) * limit // len(fold.train)), replace=False)
        for rows in classes
    ]
    kept = np.sort(np.concatenate(shares))
    return replace(fold, train=fold.train[kept], labels=fold.labels[kept])
