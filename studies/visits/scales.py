"""The scale of each dimension that a study's ratings have."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import Count, F

from processing.errors import InputError
from processing.signals import Floats
from processing.study import Scale
from studies.access import audit
from studies.access.models import Study, User
from studies.access.revisions import until_changed
from studies.recordings.models import Annotation
from studies.visits.models import KeptRatings

_SAMPLED_RATINGS = 300


@dataclass(frozen=True)
class ScaleInUse:
    dimension: str
    scale: Scale | None
    ratings: int


@until_changed
def scales_in_use(study: Study) -> list[ScaleInUse]:
    """A dimension comes once for each scale that its ratings are on, the commonest first."""
    rows = Annotation.objects.of(study).values_list("dimension", "scale_low", "scale_high")
    return [
        ScaleInUse(dimension, None if low is None else Scale(low, high), count)
        for dimension, low, high, count in rows.annotate(n=Count("pk")).order_by("dimension", "-n")
    ]


def usual_scales(study: Study) -> dict[str, Scale]:
    return {one.dimension: one.scale for one in reversed(scales_in_use(study)) if one.scale}


def usual_dimensions(study: Study) -> list[str]:
    """To suggest. They repeat from trial to trial, so a sample of the ratings names them."""
    sample = Annotation.objects.of(study).values_list("dimension", flat=True)[:_SAMPLED_RATINGS]
    return sorted(set(sample)) or ["valence", "arousal"]


def unscaled_values(study: Study, dimension: str) -> list[tuple[str, Floats]]:
    """For each person in a sample of the ratings that have no scale."""
    rows = Annotation.objects.of(study).filter(dimension=dimension, scale_low=None)
    named = rows.annotate(who=F("trial__visit__participant__code"))
    by_person = defaultdict(list)
    for row in named.order_by("pk")[:_SAMPLED_RATINGS]:
        by_person[row.who].append(row.rating().values)
    return [(who, np.concatenate(values)) for who, values in by_person.items()]


def check_fit(dimension: str, lowest: float, highest: float, scale: Scale | None) -> None:
    if scale and not (scale.holds(lowest) and scale.holds(highest)):
        found = f"is {lowest:g}" if lowest == highest else f"runs from {lowest:g} to {highest:g}"
        raise InputError(
            f"{dimension.capitalize()} {found}, which is outside {scale.low:g} to {scale.high:g}."
        )


@transaction.atomic
def restate_scale(study: Study, old: ScaleInUse, new: Scale | None, user: User) -> None:
    """Says what the values were given on. The values themselves do not change."""
    old_ends, new_ends = ([s.low, s.high] if s else None for s in (old.scale, new))
    low, high = old_ends or (None, None)
    rows = Annotation.objects.of(study).filter(
        dimension=old.dimension, scale_low=low, scale_high=high
    )
    ends = [(np.nanmin(v), np.nanmax(v)) for v in (r.rating().values for r in rows.iterator())]
    check_fit(old.dimension, float(np.min(ends)), float(np.max(ends)), new)
    low, high = new_ends or (None, None)
    rows.update(scale_low=low, scale_high=high)
    kept = list(KeptRatings.objects.of(study).only("traces"))
    for trace in (trace for one in kept for trace in one.traces):
        if (trace["dimension"], trace["scale"]) == (old.dimension, old_ends):
            trace["scale"] = new_ends
    KeptRatings.objects.bulk_update(kept, ["traces"], 200)
    stated = f"{new.low:g} to {new.high:g}" if new else "unbounded"
    audit.record(study, user, "Stated a scale", f"{old.dimension}: {stated}")
