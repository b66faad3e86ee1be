"""A link's video pages, which keep the people, trials and groups that they were shared with.

A page that followed today's people would be withheld by the subtraction rule at the first
exclusion. Values are not copied: a page reads the same rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone
from pydantic import TypeAdapter

from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Participant, Stimulus
from studies.recordings.loading import included
from studies.recordings.models import Annotation
from studies.screening.sources import Rated, Showing, Sources, ViewingPart, sources_of
from studies.sharing.disclosure import OVERLAPPING, Disclosure
from studies.sharing.guest_memory import means_of
from studies.sharing.models import SharedVideo, ShareLink


@dataclass(frozen=True)
class Watcher:
    showings: list[tuple[int, str, list[ViewingPart]]]  # each with its visit's id and name
    channel_ids: list[int]
    groups: dict[str, str]  # by attribute


@dataclass(frozen=True)
class VideoPin:
    watchers: dict[int, Watcher | None]  # None once withdrawn


_PIN = TypeAdapter(VideoPin)


@dataclass(frozen=True)
class DisclosedVideo:
    """Without `sources`, nothing but `withheld` may be shown."""

    stimulus: Stimulus
    as_of: datetime
    sources: Sources | None = None
    withheld: str = ""


@transaction.atomic
def pin_videos(link: ShareLink, departed: Iterable[int] = ()) -> None:
    """Those that are not yet. `departed` are people whom they showed, and who have withdrawn."""
    link.study.lock()  # or a withdrawal could miss it
    for stimulus in link.stimuli.exclude(pk__in=link.videos.values("stimulus")):
        pin = VideoPin(_today(link.study, stimulus).watchers | dict.fromkeys(departed))
        link.videos.create(stimulus=stimulus, pin=_PIN.dump_python(pin, mode="json"))


def disclosed_videos(
    link: ShareLink, stimuli: Iterable[Stimulus], disclosure: Disclosure
) -> list[DisclosedVideo]:
    rows, found = {row.stimulus_id: row for row in link.videos.defer("pin")}, []
    for stimulus in stimuli:
        row = rows[stimulus.pk]
        video = _pinned(link.study, row, row.as_of)
        if video.sources and not admits_watchers(disclosure, stimulus, video.sources.person_ids):
            video = replace(video, sources=None, withheld=OVERLAPPING)
        found.append(video)
    return found


def admits_watchers(disclosure: Disclosure, stimulus: Stimulus, people: Iterable[int]) -> bool:
    """Each curve is checked again, time by time. This spares guests a page of blanks."""
    everyone, subject = sorted(people), f"video {stimulus.pk}"
    if not disclosure.allows_group_of(len(everyone)):  # so it has no means
        return True
    return disclosure.admits((subject, everyone), lambda _: [(subject, means_of([everyone], {}))])


@transaction.atomic
def refresh_videos(link: ShareLink) -> tuple[list[Stimulus], list[Stimulus]]:
    """Brings pages up to today. Returns those that changed, and those that may not."""
    link.study.lock()
    disclosure, changed, refused = Disclosure.of(link).recalling(link.study), [], []
    for row in link.videos.filter(stimulus__in=link.stimuli.all()):
        if (pin := _today(link.study, row.stimulus)) == _PIN.validate_python(row.pin):
            continue
        if admits_watchers(disclosure, row.stimulus, pin.watchers):
            row.pin, row.as_of = _PIN.dump_python(pin, mode="json"), timezone.now()
            row.save()
            changed.append(row.stimulus)
        else:
            refused.append(row.stimulus)
    return changed, refused


def forget_watcher(participant: Participant) -> None:
    for row in SharedVideo.objects.of(participant.study):
        if (key := str(participant.pk)) in row.pin["watchers"]:
            row.pin["watchers"][key] = None
            row.save(update_fields=["pin"])


def _today(study: Study, stimulus: Stimulus) -> VideoPin:
    sources = sources_of(study, stimulus.pk)
    ids = {one.person: one.person_id for one in sources.showings}
    watchers = {
        pk: Watcher([], [], {name: of[code] for name, of in sources.splits.items() if code in of})
        for code, pk in ids.items()
    }
    for one in sources.showings:
        watchers[one.person_id].showings.append((one.visit_id, one.visit, one.parts))
    visits = {one.visit_id: one.person_id for one in sources.showings}
    channels = included(study).channels.filter(recording__visit__in=visits).order_by("pk")
    for pk, visit_id in channels.values_list("pk", "recording__visit"):
        watchers[visits[visit_id]].channel_ids.append(pk)
    return VideoPin(dict(watchers))


@until_changed
def _people(study: Study) -> dict[int, tuple[str, str]]:
    """Each one's code and consent, in the order of their codes."""
    rows = study.participants.order_by("sort_key").values_list("pk", "code", "consent")
    return {pk: (code, consent) for pk, code, consent in rows}


@until_changed
def _pinned(study: Study, row: SharedVideo, as_of: datetime) -> DisclosedVideo:
    def withheld(because: str) -> DisclosedVideo:
        reason = f"This page is withheld, because one of its participants has {because}."
        return DisclosedVideo(stimulus, as_of, withheld=reason)

    text = SharedVideo.objects.values_list(Cast("pin", TextField()), flat=True).get(pk=row.pk)
    pin, stimulus = _PIN.validate_json(text), study.stimuli.get(pk=row.stimulus_id)
    people = _people(study)
    watchers = {pk: one for pk in people if (one := pin.watchers.get(pk))}
    if len(watchers) < len(pin.watchers):
        return withheld("left the study")
    if any(people[pk][1] != Participant.Consent.GIVEN for pk in watchers):
        return withheld("taken back consent")
    codes = {pk: people[pk][0] for pk in watchers}
    return DisclosedVideo(stimulus, as_of, _pinned_sources(stimulus, watchers, codes))


def _pinned_sources(
    stimulus: Stimulus, watchers: dict[int, Watcher], codes: dict[int, str]
) -> Sources:
    showings = [Showing(pk, codes[pk], *one) for pk in watchers for one in watchers[pk].showings]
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
