"""A link's video pages, which keep the people that they were shared with.

If a page followed today's data, a guest could subtract two days' means and find the person who
made the difference. Values are not copied: a page reads the same rows, and checks their digests.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from processing.names import natural_key
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.access.tokens import digest
from studies.catalog.models import Participant, Stimulus
from studies.recordings.loading import included
from studies.recordings.models import Annotation
from studies.screening.body_curves import PLACED, curve_layers
from studies.screening.cohort import Cohort
from studies.screening.selection import Selection
from studies.screening.sources import Rated, Showing, Sources, ViewingPart, sources_of
from studies.sharing.disclosure import Disclosure
from studies.sharing.models import SharedVideo, ShareLink
from studies.sharing.page_versions import Digests, PageVersion, may_follow


@dataclass(frozen=True)
class Watcher:
    showings: list[tuple[int, str, list[ViewingPart]]]  # each with its visit's id and name
    channel_ids: list[int]
    groups: dict[str, str]  # by attribute


@dataclass(frozen=True)
class VideoPin:
    watchers: dict[int, Watcher | None] = field(default_factory=dict)  # None once withdrawn
    versions: list[PageVersion] = field(default_factory=list)  # the present one last


_PIN = TypeAdapter(VideoPin)


@dataclass(frozen=True)
class DisclosedVideo:
    """Without `sources`, nothing but `withheld` may be shown."""

    stimulus: Stimulus
    as_of: datetime
    sources: Sources | None = None
    withheld: str = ""
    lost_body: bool = False


def disclosed_videos(link: ShareLink, stimuli: Iterable[Stimulus]) -> list[DisclosedVideo]:
    """Any that is not pinned yet, as on a link of version 1, is pinned now."""
    rows, found = {row.stimulus_id: row for row in link.videos.all()}, []
    for stimulus in stimuli:
        if (row := rows.get(stimulus.pk)) is None:
            with transaction.atomic():
                link.study.lock()  # or a withdrawal could miss it
                pin = {"pin": _PIN.dump_python(_today(link, stimulus), mode="json")}
                row, _ = link.videos.get_or_create(stimulus=stimulus, defaults=pin)
        found.append(_disclosed(link.study, row, row.as_of))
    return found


@transaction.atomic
def refresh_videos(link: ShareLink) -> tuple[list[Stimulus], list[Stimulus]]:
    """Brings pages up to today. Returns those that changed, and those that may not."""
    link.study.lock()
    changed, refused = [], []
    for row in link.videos.filter(stimulus__in=link.stimuli.all()):
        old, new = _PIN.validate_python(row.pin), _today(link, row.stimulus)
        if (new.watchers, new.versions) == (old.watchers, old.versions[-1:]):
            continue
        if may_follow(old.versions, new.versions[0], Disclosure.of(link)):
            pin = VideoPin(new.watchers, old.versions + new.versions)
            row.pin, row.as_of = _PIN.dump_python(pin, mode="json"), timezone.now()
            row.save()
            changed.append(row.stimulus)
        else:
            refused.append(row.stimulus)
    return changed, refused


def forget_watcher(participant: Participant) -> None:
    """Their id stays, since later versions must still not differ by them alone."""
    for row in SharedVideo.objects.of(participant.study):
        if participant.pk in (pin := _PIN.validate_python(row.pin)).watchers:
            pin.watchers[participant.pk] = None
        for version in pin.versions:
            for by_person in version.digests.values():
                if participant.pk in by_person:
                    by_person[participant.pk] = ""
        row.pin = _PIN.dump_python(pin, mode="json")
        row.save(update_fields=["pin"])


def _today(link: ShareLink, stimulus: Stimulus) -> VideoPin:
    sources = sources_of(link.study, stimulus.pk)
    ids = {one.person: one.person_id for one in sources.showings}
    watchers = {
        pk: Watcher([], [], {name: of[code] for name, of in sources.splits.items() if code in of})
        for code, pk in ids.items()
    }
    for one in sources.showings:
        watchers[one.person_id].showings.append((one.visit_id, one.visit, one.parts))
    visits = {one.visit_id: one.person_id for one in sources.showings}
    channels = included(link.study).channels.filter(recording__visit__in=visits).order_by("pk")
    for pk, visit_id in channels.values_list("pk", "recording__visit"):
        watchers[visits[visit_id]].channel_ids.append(pk)

    groups = defaultdict(list)
    for name, of in Cohort(sources, Disclosure.of(link).reader(), Selection()).splits.items():
        for code, group in of.items():
            groups[name, group].append(ids[code])
    digests = _rating_digests(sources) | _body_digests(watchers)
    return VideoPin(dict(watchers), [PageVersion([list(watchers), *groups.values()], digests)])


@until_changed
def _disclosed(study: Study, row: SharedVideo, as_of: datetime) -> DisclosedVideo:
    def withheld(because: str) -> DisclosedVideo:
        return DisclosedVideo(
            stimulus, as_of, withheld=f"This page is withheld, because {because}."
        )

    pin, stimulus = _PIN.validate_python(row.pin), study.stimuli.get(pk=row.stimulus_id)
    people = study.participants.in_bulk(pin.watchers)
    watchers = {pk: one for pk, one in pin.watchers.items() if one and pk in people}
    if len(watchers) < len(pin.watchers):
        return withheld("one of its participants has left the study")
    if any(person.consent != Participant.Consent.GIVEN for person in people.values()):
        return withheld("one of its participants has taken back consent")

    sources = _pinned_sources(stimulus, watchers, {pk: one.code for pk, one in people.items()})
    shared = pin.versions[-1].digests
    body = {name: own for name, own in shared.items() if name.startswith("body:")}
    if _rating_digests(sources) | body != shared:
        return withheld("ratings have been changed since it was shared")
    if _body_digests(watchers) != body:
        sources.channel_ids = ()
    return DisclosedVideo(
        stimulus, as_of, sources, lost_body=bool(body and not sources.channel_ids)
    )


def _pinned_sources(
    stimulus: Stimulus, watchers: dict[int, Watcher], codes: dict[int, str]
) -> Sources:
    in_order = sorted(watchers, key=lambda pk: natural_key(codes[pk]))
    showings = [Showing(pk, codes[pk], *one) for pk in in_order for one in watchers[pk].showings]
    trial_ids = [part.trial_id for one in showings for part in one.parts]
    rated = Annotation.objects.filter(trial__in=trial_ids).order_by("pk")
    sources = Sources(
        stimulus, showings, [Rated(*row) for row in rated.values_list(*Rated._fields)]
    )
    sources.channel_ids = tuple(pk for one in watchers.values() for pk in one.channel_ids)
    sources.splits = {
        name: {codes[pk]: one.groups[name] for pk, one in watchers.items() if name in one.groups}
        for name in sorted({name for one in watchers.values() for name in one.groups})
    }
    return sources


def _rating_digests(sources: Sources) -> Digests:
    """With the trials themselves, by which predictions are found."""
    whose = {part.trial_id: one.person_id for one in sources.showings for part in one.parts}
    trials = (("trials", one.person_id, [p[1:] for p in one.parts]) for one in sources.showings)
    rated = ((f"ratings:{row.dimension}", whose[row.trial_id], row[2:]) for row in sources.rated)
    return _digests([*trials, *rated])


def _body_digests(watchers: dict[int, Watcher]) -> Digests:
    """Cleaning again makes new layers, so their ids and places stand for their contents."""
    whose = {pk: person for person, one in watchers.items() for pk in one.channel_ids}
    layers = curve_layers(whose)
    rows = layers.values_list("review__channel", "review__channel__kind", "name", "pk", *PLACED)
    return _digests((f"body:{kind}:{name}", whose[pk], rest) for pk, kind, name, *rest in rows)


def _digests(facts: Iterable[tuple[str, int, object]]) -> Digests:
    lines: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for measure, person, fact in facts:
        lines[measure][person].append(repr(fact))
    return {
        measure: {person: digest(repr(sorted(own)))[:16] for person, own in by_person.items()}
        for measure, by_person in lines.items()
    }
