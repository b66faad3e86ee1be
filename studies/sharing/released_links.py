"""Links of version 1, which followed each day's data and kept no record of what guests saw."""

from contextlib import suppress
from functools import partial

from django.db import transaction

from studies.recordings.loading import included
from studies.runs.models import Run
from studies.screening.cohort import Cohort
from studies.screening.selection import Selection
from studies.screening.sources import sources_of
from studies.sharing.admission import Guest
from studies.sharing.disclosure import Disclosure
from studies.sharing.guest_memory import (
    UNKNOWN_PERSON,
    GuestMemory,
    Subjects,
    Topic,
    means_of,
    recipe,
)
from studies.sharing.models import LinkEvent, ShareLink
from studies.sharing.shared_videos import admits_watchers, pin_videos


def remember_released_links() -> None:
    """Pins their video pages, and takes guests to have seen all of any link that was opened."""
    for link in ShareLink.objects.filter(is_remembered=False).order_by("pk"):
        with transaction.atomic():
            pin_videos(link, [UNKNOWN_PERSON] if link.suspended_at else [])
            guest = Guest(link, "")
            if guest.disclosure.memory and link.events.filter(kind=LinkEvent.Kind.OPENED).exists():
                if link.suspended_at:
                    _remember_the_departed(link, guest.disclosure)
                _look_at_everything(guest)
            ShareLink.objects.filter(pk=link.pk).update(is_remembered=True)


def _remember_the_departed(link: ShareLink, disclosure: Disclosure) -> None:
    """Its guests saw today's people and one more, of whom nothing is left."""
    for stimulus in link.stimuli.all():
        watchers = sources_of(link.study, stimulus.pk).person_ids
        admits_watchers(disclosure, stimulus, watchers | {UNKNOWN_PERSON})
    runs = link.runs.all() | Run.objects.filter(series__in=link.series.all())
    for run in runs.exclude(result__isnull=False, job__ended_at__lt=link.suspended_at):
        disclosure.admits(("erased", run.pk), partial(_erased_means, run))


def _erased_means(run: Run, memory: GuestMemory) -> Subjects:
    visits = included(run.study, run.settings["participants"]).visits
    people = {UNKNOWN_PERSON, *visits.values_list("participant", flat=True)}
    yield Topic.of(recipe(run)), means_of([people], {})


def _look_at_everything(guest: Guest) -> None:
    run_ids = [shown.run.pk for shown in guest.runs if not shown.withheld]
    reader, _ = guest.disclosure.reader(run_ids=run_ids), guest.series
    for sources in (video.sources for video in guest.videos if video.sources):
        for split in ("", *sources.splits):
            cohort = Cohort(sources, reader, Selection(split=split))
            with suppress(OSError):  # a lost file must not keep the lab from starting
                _ = cohort.ratings, cohort.body, cohort.predicted
