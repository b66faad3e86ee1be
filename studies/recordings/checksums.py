"""Checksums of what analyses read, by which their results know that they are out of date."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.recordings.loading import included
from studies.recordings.models import Edit, Recording

Checksums = dict[str, str]  # by part: "trials", "ratings:valence", "signal:eda"
_Facts = Iterator[tuple[int, str, list[Any]]]  # whose, of which part, and its values


def study_checksums(study: Study) -> dict[int, Checksums]:
    """By participant. Database ids never enter a checksum, so a restored study keeps them."""
    labels = _checksums(study, _label_facts)
    return {who: own | labels.get(who, {}) for who, own in signal_checksums(study).items()}


def signal_checksums(study: Study) -> dict[int, Checksums]:
    """Of all but ratings, markers and attributes, which preprocessing does not read."""
    return _checksums(study, _signal_facts)


@until_changed
def _checksums(study: Study, read: Callable[[Study], _Facts]) -> dict[int, Checksums]:
    facts: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for person, part, fact in read(study):
        facts[person][part].append(repr(fact))
    return {
        person: {
            part: hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
            for part, lines in parts.items()
        }
        for person, parts in facts.items()
    }


def _listed(found: QuerySet[Any], visit: str, *fields: str) -> Iterable[tuple[Any, ...]]:
    return found.order_by().values_list(f"{visit}__participant", *fields, f"{visit}__name")


def _label_facts(study: Study) -> _Facts:
    rating = ("dimension", "trial__onset_s", "rater", "scale_low", "scale_high", "checksum")
    for person, dimension, *fact in _listed(included(study).annotations, "trial__visit", *rating):
        yield person, f"ratings:{dimension}", fact
    marked = Recording.objects.filter(visit__in=included(study).visits).exclude(events=[])
    for person, *fact in _listed(marked, "visit", "name", "offset_s", "drift_ppm"):
        yield person, "markers", fact
    for person, attributes in study.participants.values_list("pk", "attributes"):
        for name, value in attributes.items():
            yield person, f"attribute:{name}", [value]


def _signal_facts(study: Study) -> _Facts:
    rows = included(study)
    trial = ("stimulus__code", "onset_s", "resumed_s", "duration_s", "condition", "role", "emotion")
    for person, *fact in _listed(rows.trials, "visit", *trial, "visit__participant__code"):
        yield person, "trials", fact
    channel = ("kind", "name", "unit", "rate_hz", "start_s", "array__sha256")
    placement = ("recording__offset_s", "recording__drift_ppm")
    for person, kind, *fact in _listed(rows.channels, "recording__visit", *channel, *placement):
        yield person, f"signal:{kind}", fact
    edit = ("channel__kind", "channel__name", "action", "from_s", "to_s")
    edits = Edit.objects.filter(channel__in=rows.channels)
    for person, kind, *fact in _listed(edits, "channel__recording__visit", *edit):
        yield person, f"signal:{kind}", fact
