"""The light rows that say what a video's page is made from. No trace or signal is read here."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import Q, QuerySet
from pydantic import TypeAdapter
from pydantic_core import to_json

from processing.screening.curves import Grid
from processing.screening.groups import split
from processing.stimulus_content import StimulusContent
from processing.workspace import Cache
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Stimulus
from studies.files.folders import cache_folder
from studies.quality.models import Layer
from studies.recordings.loading import included
from studies.recordings.models import Annotation, Channel
from studies.screening.selection import ONE_RATER, OTHERS, OWN
from studies.stimuli.contents import content_of

CACHE_VERSION = 4
HEART_RATE, PHASIC, RESPONSES = "heart_rate", "phasic", "responses"  # layers' names
# The columns that put a layer on its visit's clock.
PLACED = tuple(f"review__channel__recording__{f}" for f in ("visit", "offset_s", "drift_ppm"))
Result = TypeVar("Result")


class ViewingPart(NamedTuple):
    trial_id: int
    onset_s: float
    resumed_s: float
    duration_s: float


class Showing(NamedTuple):
    person_id: int
    person: str
    visit_id: int
    visit: str
    parts: list[ViewingPart]  # one, unless it was interrupted


class Rated(NamedTuple):
    trial_id: int
    dimension: str
    rater: str
    last_s: float | None
    scale_low: float | None
    scale_high: float | None
    checksum: str


@dataclass
class Sources:
    stimulus: Stimulus
    showings: list[Showing] = field(default_factory=list)  # by person, then in the order seen
    rated: list[Rated] = field(default_factory=list)
    channel_ids: tuple[int, ...] | None = None  # None: all that are included today

    @cached_property
    def people(self) -> list[str]:
        return list(dict.fromkeys(one.person for one in self.showings))

    @property
    def person_ids(self) -> set[int]:
        return {one.person_id for one in self.showings}

    @cached_property
    def grid(self) -> Grid:
        if self.stimulus.duration_s:
            return Grid(self.stimulus.duration_s)
        # A rating that was interrupted runs on past its trial.
        ends_s = [one.parts[-1].duration_s for one in self.showings]
        ends_s += [row.last_s or 0 for row in self.rated]
        return Grid(max(ends_s, default=1))

    @cached_property
    def content(self) -> StimulusContent:
        return content_of(self.stimulus.study, self.stimulus.pk)

    @cached_property
    def raters(self) -> dict[str, str]:
        """Whose ratings can be shown, with labels."""
        names = sorted({row.rater for row in self.rated})
        others = [name for name in names if name]
        return (
            ({OWN: "Participants’ own"} if "" in names else {})
            | ({OTHERS: "All other raters"} if len(others) > 1 else {})
            | {ONE_RATER + name: f"Rater {name}" for name in others}
        )

    @property
    def repeated(self) -> bool:
        return len(self.people) < len(self.showings)

    @cached_property
    def splits(self) -> dict[str, dict[str, str]]:
        """For each attribute that divides these people, each person's group."""
        seen = set(self.people)
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for code, own in self.stimulus.study.participants.values_list("code", "attributes"):
            for name in own if code in seen else ():
                found[name][code] = own[name]
        splits = {name: split(found[name]) for name in sorted(found)}
        return {name: groups for name, groups in splits.items() if len(set(groups.values())) > 1}

    @property
    def layers(self) -> QuerySet[Layer]:
        curves = Q(form=Layer.Form.CURVE, name__in=(HEART_RATE, PHASIC))
        return Layer.objects.filter(
            curves | Q(form=Layer.Form.MARKS, name=RESPONSES),
            review__channel__in=chosen_channels(self.stimulus.study, self.channel_ids),
            review__problem="",
        ).order_by("pk")

    @cached_property
    def ratings_key(self) -> str:
        return _digest(self.grid, self.showings, self.rated)

    @cached_property
    def body_key(self) -> str:
        """Cleaning again makes new layers, so their ids stand for their contents."""
        layers = layer_rows(self.stimulus.study, self.channel_ids)
        return _digest(self.ratings_key, layers, self.content.fingerprint)

    @property
    def cache(self) -> Cache:
        """The study's own, which a withdrawal empties."""
        return Cache(cache_folder(self.stimulus.study_id))

    def remembered(
        self, shape: TypeAdapter[Result], key: tuple[object, ...], make: Callable[[], Result]
    ) -> Result:
        stored = self.cache.arrays(
            ("screening", CACHE_VERSION, *key),
            lambda: {"json": np.frombuffer(shape.dump_json(make()), np.uint8)},
        )
        return shape.validate_json(stored["json"].tobytes())


def chosen_channels(study: Study, ids: tuple[int, ...] | None) -> QuerySet[Channel]:
    return included(study).channels if ids is None else Channel.objects.filter(pk__in=ids)


@until_changed
def layer_rows(study: Study, channel_ids: tuple[int, ...] | None) -> list[tuple[Any, ...]]:
    """Of all that a lane may be drawn from."""
    layers = Layer.objects.filter(
        Q(form__in=(Layer.Form.CURVE, Layer.Form.CLEANED)) | Q(name=RESPONSES),
        review__channel__in=chosen_channels(study, channel_ids),
        review__problem="",
    )
    columns = ("pk", "review__channel", "form", "name", "label", "unit", *PLACED)
    return sorted(layers.order_by().values_list(*columns))


@until_changed
def sources_of(study: Study, stimulus_id: int) -> Sources:
    """Requests share it, and so all that it has worked out."""
    return read_sources(study, [stimulus_id])[stimulus_id]


def read_sources(study: Study, stimulus_ids: Sequence[int]) -> dict[int, Sources]:
    """In three queries, however many stimuli."""
    found = {one.pk: Sources(one) for one in study.stimuli.filter(pk__in=stimulus_ids)}
    trials = included(study).trials.filter(stimulus__in=stimulus_ids)
    person = "visit__participant"
    ordered = trials.order_by(f"{person}__sort_key", "visit__started_at", "visit__name", "onset_s")
    whose = (person, f"{person}__code", "visit", "visit__name")
    rows = ordered.values_list("stimulus", *whose, "pk", *ViewingPart._fields[1:])
    for stimulus_id, person_id, code, visit_id, visit, *rest in rows:
        showings, part = found[stimulus_id].showings, ViewingPart(*rest)
        if part.resumed_s and showings and showings[-1].visit_id == visit_id:
            showings[-1].parts.append(part)
        else:
            showings.append(Showing(person_id, code, visit_id, visit, [part]))
    add_ratings(found.values())
    return found


def add_ratings(videos: Iterable[Sources]) -> None:
    """Those of their showings, in one query."""
    whose = {part.trial_id: own for own in videos for one in own.showings for part in one.parts}
    stimuli = {own.stimulus.pk for own in whose.values()}
    rows = Annotation.objects.filter(trial__stimulus__in=stimuli).order_by("pk")
    for row in map(Rated._make, rows.values_list(*Rated._fields)):
        if own := whose.get(row.trial_id):
            own.rated.append(row)


def _digest(*facts: object) -> str:
    return hashlib.sha256(to_json(facts)).hexdigest()
