"""A link's video pages, which keep the people, trials and groups that they were shared with.

A page that followed today's people would be withheld by the subtraction rule at the first
exclusion. Values are not copied: a page reads the same rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Participant, Stimulus
from studies.recordings.loading import included
from studies.screening.sources import Showing, Sources, ViewingPart, add_ratings, sources_of
from studies.sharing.disclosure import OVERLAPPING, Disclosure
from studies.sharing.guest_memory import viewers_of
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
_PINS_KEPT = 128
_WITHHELD = "This page is withheld, because one of its participants has"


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
    link: ShareLink, stimuli: QuerySet[Stimulus], disclosure: Disclosure
) -> list[DisclosedVideo]:
    rows = link.videos.filter(stimulus__in=stimuli).order_by("stimulus__sort_key")
    found = []
    for video in _pinned(link.study, tuple(rows.values_list("pk", "stimulus", "as_of"))):
        people = video.sources.person_ids if video.sources else ()
        admitted = admits_watchers(disclosure, video.stimulus, people)
        found.append(video if admitted else replace(video, sources=None, withheld=OVERLAPPING))
    return found


def admits_watchers(disclosure: Disclosure, stimulus: Stimulus, people: Iterable[int]) -> bool:
    """Each curve is checked again, time by time. This spares guests a page of blanks."""
    everyone = sorted(people)
    return disclosure.admits((stimulus.pk, everyone), lambda _: viewers_of(stimulus.pk, everyone))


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
def _pinned(study: Study, rows: tuple[tuple[int, int, datetime], ...]) -> list[DisclosedVideo]:
    """Each row is the id of a `SharedVideo`, that of its stimulus, and its time."""
    people = list(study.participants.values_list("pk", "code", "consent"))
    codes = {pk: code for pk, code, _ in people}
    pending = {pk for pk, _, consent in people if consent != Participant.Consent.GIVEN}
    stimuli, found = study.stimuli.in_bulk([row[1] for row in rows]), []
    for pk, stimulus_id, as_of in rows:
        video, pinned = DisclosedVideo(stimuli[stimulus_id], as_of), _pin(pk, as_of).watchers
        watchers = {who: one for who in codes if (one := pinned.get(who))}
        if len(watchers) < len(pinned):
            video = replace(video, withheld=f"{_WITHHELD} left the study.")
        elif not pending.isdisjoint(watchers):
            video = replace(video, withheld=f"{_WITHHELD} taken back consent.")
        else:
            video = replace(video, sources=_pinned_sources(video.stimulus, watchers, codes))
        found.append(video)
    add_ratings(video.sources for video in found if video.sources)
    return found


@lru_cache(_PINS_KEPT)
def _pin(pk: int, as_of: datetime) -> VideoPin:
    """Only a withdrawal changes it without a new time, and that removes the person too."""
    return _PIN.validate_python(SharedVideo.objects.get(pk=pk).pin)


def _pinned_sources(
    stimulus: Stimulus, watchers: dict[int, Watcher], codes: dict[int, str]
) -> Sources:
    showings = [
        Showing(pk, codes[pk], *seen) for pk, one in watchers.items() for seen in one.showings
    ]
    channel_ids = tuple(pk for one in watchers.values() for pk in one.channel_ids)
    sources = Sources(stimulus, showings, channel_ids=channel_ids)
    sources.splits = {
        name: {codes[pk]: one.groups[name] for pk, one in watchers.items() if name in one.groups}
        for name in sorted({name for one in watchers.values() for name in one.groups})
    }
    return sources
