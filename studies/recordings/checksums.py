"""Checksums of what analyses read, by which their results know that they are out of date."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet

from processing.kinds import Kind
from processing.study import TrialRole
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Trial
from studies.recordings.loading import Included, included
from studies.recordings.models import Edit, Recording

VISIT_ORDER = "order of visits"
BRIGHTNESS, SCHEDULE = "brightness", "schedule"
Checksums = dict[str, str]  # by part: "trials", "ratings:valence", "signal:eda"
_Facts = Iterator[tuple[int, str, list[Any]]]  # whose, of which part, and its values


@dataclass(frozen=True)
class ChecksumScope:
    """How much of each part to take. Whatever is empty means all."""

    stimuli: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()  # such as emg:zygo, which leaves out the rest of that kind
    codes: frozenset[tuple[int, str]] = frozenset()  # that people had, if they have since changed

    def rows(self, study: Study) -> Included:
        rows, chosen = included(study), Q()
        for column, names in (("stimulus__code", self.stimuli), ("condition", self.conditions)):
            chosen &= Q(**{f"{column}__in": names}) if names else Q()
        return replace(rows, only_trials=chosen | Q(role=TrialRole.BASELINE)) if chosen else rows

    def has_channel(self, kind: str, name: str) -> bool:
        named = [key for key in self.channels if key.startswith(f"{kind}:")]
        return not named or f"{kind}:{name.casefold()}" in named


_WHOLE = ChecksumScope()


def study_checksums(study: Study, scope: ChecksumScope = _WHOLE) -> dict[int, Checksums]:
    """By participant. Database ids never enter a checksum, so a restored study keeps them."""
    signals, labels = (_checksums(study, read, scope) for read in (_signal_facts, _label_facts))
    return {who: signals.get(who, {}) | labels.get(who, {}) for who in signal_checksums(study)}


def signal_checksums(study: Study) -> dict[int, Checksums]:
    """Of all but ratings, markers and attributes, which preprocessing does not read."""
    return _checksums(study, _signal_facts, _WHOLE)


@until_changed
def _checksums(
    study: Study, read: Callable[[Study, ChecksumScope], _Facts], scope: ChecksumScope
) -> dict[int, Checksums]:
    facts: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for person, part, fact in read(study, scope):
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


def _label_facts(study: Study, scope: ChecksumScope) -> _Facts:
    rows = scope.rows(study)
    rating = ("dimension", "trial__onset_s", "rater", "scale_low", "scale_high", "checksum")
    for person, dimension, *fact in _listed(rows.annotations, "trial__visit", *rating):
        yield person, f"ratings:{dimension}", fact
    # Excluded or not, and read or not, every showing sets the others' order and pauses.
    shown = Trial.objects.filter(visit__in=rows.visits, role=TrialRole.STIMULUS)
    for person, *fact in _listed(shown, "visit", "onset_s", "resumed_s", "duration_s"):
        yield person, SCHEDULE, fact
    marked = Recording.objects.filter(visit__in=rows.visits).exclude(events=[])
    for person, *fact in _listed(marked, "visit", "name", "offset_s", "drift_ppm"):
        yield person, "markers", fact
    for person, attributes in study.participants.values_list("pk", "attributes"):
        for name, value in attributes.items():
            yield person, f"attribute:{name}", [value]
    yield from _visit_order(rows)


def _visit_order(rows: Included) -> _Facts:
    """Where dates put someone's visits out of the order of their names, as in `TrialSchedule`."""
    shown = rows.visits.filter(pk__in=rows.trials.filter(role=TrialRole.STIMULUS).values("visit"))
    dates: dict[int, dict[str, Any]] = defaultdict(dict)
    for person, name, date in shown.values_list("participant", "name", "started_at"):
        dates[person][name] = date
    for person, own in dates.items():
        names = sorted(own)
        if all(own.values()) and (by_date := sorted(names, key=own.__getitem__)) != names:
            yield person, VISIT_ORDER, by_date


def _signal_facts(study: Study, scope: ChecksumScope) -> _Facts:
    rows, codes = scope.rows(study), dict(scope.codes)
    trial = ("stimulus__code", "onset_s", "resumed_s", "duration_s", "condition", "role", "emotion")
    whose = "visit__participant__code"
    for person, *fact, code, visit in _listed(rows.trials, "visit", *trial, whose):
        yield person, "trials", [*fact, codes.get(person, code), visit]
    channel = ("kind", "name", "unit", "rate_hz", "start_s", "array__sha256")
    placement = ("recording__offset_s", "recording__drift_ppm")
    with_pupils = set()
    for person, kind, *fact in _listed(rows.channels, "recording__visit", *channel, *placement):
        with_pupils |= {person} if kind == Kind.PUPIL else set()
        if scope.has_channel(kind, fact[0]):
            yield person, f"signal:{kind}", fact
    edit = ("channel__kind", "channel__name", "action", "from_s", "to_s")
    edits = Edit.objects.filter(channel__in=rows.channels)
    for person, kind, *fact in _listed(edits, "channel__recording__visit", *edit):
        if scope.has_channel(kind, fact[0]):
            yield person, f"signal:{kind}", fact
    if with_pupils:
        yield from _light_facts(study, with_pupils)


def _light_facts(study: Study, people: Collection[int]) -> _Facts:
    """Pupil size is corrected by all that was shown, whichever trials a result is about."""
    read = study.stimuli.exclude(media_content=None)
    curves = read.values_list("pk", "media_content__packed_curves").iterator()
    digests = {pk: hashlib.sha256(packed).hexdigest() for pk, packed in curves}
    shown = ("stimulus", "onset_s", "resumed_s", "duration_s", "role")
    for person, stimulus, *fact in _listed(included(study).trials, "visit", *shown):
        if person in people and stimulus in digests:
            yield person, BRIGHTNESS, [digests[stimulus], *fact]
