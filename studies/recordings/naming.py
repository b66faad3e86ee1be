"""Which channels of different visits are the same one, worked out without opening a file."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from django.db.models import QuerySet

from processing import study as plain
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Signal
from studies.recordings.models import Channel


def channel_keys(channels: QuerySet[Channel]) -> dict[int, str]:
    """By id, the key that `processing` gives each channel that models can read: `emg:zygo`."""
    visits: dict[int, dict[int, tuple[str, str]]] = defaultdict(dict)
    readable = channels.exclude(kind=Kind.TRIGGER).order_by()
    for pk, visit, name, kind in readable.values_list("pk", "recording__visit", "name", "kind"):
        visits[visit][pk] = name, kind
    setups = {tuple(own.values()) for own in visits.values()}  # most visits have the same
    signals = {
        (name, kind): Signal(name, Kind(kind), "", 1, np.empty(0))
        for name, kind in set().union(*setups)
    }
    empty = plain.Study(
        tuple(plain.Visit("", "", tuple(signals[one] for one in own), ()) for own in setups)
    )
    keys = {named: empty.channel_key(signal) for named, signal in signals.items()}
    return {pk: keys[named] for own in visits.values() for pk, named in own.items()}


def channel_labels(keys: Iterable[str]) -> dict[str, str]:
    """By key, in the order of the kinds: the heart first."""
    kinds = list(Kind)
    ordered = sorted(set(keys), key=lambda key: (kinds.index(Kind.of_channel(key)), key))
    return {key: channel_label(key) for key in ordered}
