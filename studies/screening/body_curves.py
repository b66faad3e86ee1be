"""Which of preprocessing's curves can be a lane, beyond the two that every page has."""

from collections import defaultdict
from typing import NamedTuple

from processing.features.axes import sensor_keys
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.wording import lowered
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.quality.models import Layer
from studies.recordings.naming import channel_keys
from studies.screening.sources import HEART_RATE, chosen_channels, layer_rows

HEART_LANE = "heart rate"
SYNCHRONY = "synchrony in "  # leads the name of a curve
# Their cleaned signal is slow already. The rest are waves, whose mean over people is nothing.
_LEVELS = (Kind.EDA, Kind.PUPIL, Kind.TEMPERATURE, Kind.OTHER)


class BodyCurve(NamedTuple):
    layer_ids: tuple[int, ...]  # none for heart rate, which has its lane already
    unit: str  # empty unless everyone's is the same


@until_changed
def body_curves(study: Study, channel_ids: tuple[int, ...] | None = None) -> dict[str, BodyCurve]:
    """By the name that a lane and the address give it."""
    channels = chosen_channels(study, channel_ids)
    keys, found = channel_keys(channels), defaultdict[str, list[tuple[int, str]]](list)
    # Every axis has its whole sensor's curves, so they make one lane.
    sensors = sensor_keys(set(keys.values()))
    keys = {channel_id: sensors[key] for channel_id, key in keys.items()}
    alike = defaultdict(list)
    for pk, channel_id, form, name, label, unit, *_ in layer_rows(study, channel_ids):
        alike[keys.get(channel_id, ""), form, name, label].append((pk, unit))
    for (key, form, name, label), layers in alike.items():
        kind, _, site = key.partition(":")
        if name == HEART_RATE:
            found[HEART_LANE] = []
        elif form == Layer.Form.CURVE:
            found[lowered(f"{channel_label(key)}, {lowered(label)}" if site else label)] += layers
        elif form == Layer.Form.CLEANED and kind in _LEVELS:
            found[lowered(channel_label(key))] += layers
    return {name: _curve(found[name]) for name in sorted(found, key=str.casefold)}


def _curve(layers: list[tuple[int, str]]) -> BodyCurve:
    units = {unit for _, unit in layers}
    return BodyCurve(tuple(pk for pk, _ in layers), units.pop() if len(units) == 1 else "")
