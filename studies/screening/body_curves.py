"""Which of preprocessing's curves can be a lane, beyond the two that every page has."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import QuerySet

from processing.features.axes import stand_ins
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.wording import lowered
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.quality.models import Layer
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys
from studies.screening.sources import HEART_RATE, chosen_channels

HEART_LANE = "heart rate"
SYNCHRONY = "synchrony in "  # leads the name of a curve
# Their cleaned signal is slow already. The rest are waves, whose mean over people is nothing.
_LEVELS = (Kind.EDA, Kind.PUPIL, Kind.TEMPERATURE, Kind.OTHER)
# The columns that put a layer on its visit's clock.
PLACED = tuple(f"review__channel__recording__{f}" for f in ("visit", "offset_s", "drift_ppm"))


class BodyCurve(NamedTuple):
    layer_ids: tuple[int, ...]  # none for heart rate, which has its lane already
    unit: str  # empty unless everyone's is the same
    key: str  # cleaning again makes new layers, so their ids and places stand for their contents


def curve_layers(channels: Iterable[Channel | int]) -> QuerySet[Layer]:
    """All that a lane may be drawn from, and so all that a shared page must pin."""
    return Layer.objects.filter(
        review__channel__in=channels,
        review__problem="",
        form__in=(Layer.Form.CURVE, Layer.Form.CLEANED),
    )


@until_changed
def body_curves(study: Study, channel_ids: tuple[int, ...] | None = None) -> dict[str, BodyCurve]:
    """By the name that a lane and the address give it."""
    channels = chosen_channels(study, channel_ids)
    keys, found = channel_keys(channels), defaultdict[str, list[list[Any]]](list)
    # Every axis has its whole sensor's curves, so they make one lane, named for the first.
    held = set(keys.values())
    first_axes = {key: min([key, *stand_ins(key, held)]) for key in held}
    keys = {channel_id: first_axes[key] for channel_id, key in keys.items()}
    layers = curve_layers(channels)
    rows = layers.values_list("review__channel", "form", "name", "label", "pk", "unit", *PLACED)
    for channel_id, form, name, label, *row in rows:
        kind, _, site = (key := keys.get(channel_id, "")).partition(":")
        if name == HEART_RATE:
            found[HEART_LANE] = []
        elif form == Layer.Form.CURVE:
            found[lowered(f"{channel_label(key)}, {lowered(label)}" if site else label)].append(row)
        elif kind in _LEVELS:
            found[lowered(channel_label(key))].append(row)
    return {name: _curve(found[name]) for name in sorted(found, key=str.casefold)}


def _curve(rows: list[list[Any]]) -> BodyCurve:
    units = {row[1] for row in rows}
    return BodyCurve(
        tuple(row[0] for row in rows),
        units.pop() if len(units) == 1 else "",
        hashlib.sha256(repr(rows).encode()).hexdigest(),
    )
