"""A study's markers and exclusions, as an analysis takes them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.db.models import QuerySet

from processing.analysis.background import WHOLE_PERSON, Background, Omission
from processing.kinds import Kind
from processing.names import natural_key
from processing.signals import Event
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Trial
from studies.pages.wording import counted
from studies.recordings.exclusions import Exclusions
from studies.recordings.loading import Included, included
from studies.recordings.models import Recording
from studies.stimuli.contents import contents_by_code
from studies.visits.markers import sources_of

_MOST_OFFERED = 100
_SCANNED = 5  # recordings whose trigger lines a form may read


def load_background(study: Study, rows: Included, with_markers: bool) -> Background:
    out = Exclusions.of(study, rows)
    exclusions = [
        *(Omission(code, WHOLE_PERSON, f"Excluded: {why}") for code, why in out.people),
        *(
            Omission(code, counted(n, "trial"), f"Excluded: {why}")
            for (code, why), n in Counter(out.trials).items()
        ),
        *(Omission(code, name, f"Excluded: {why}") for code, name, why in out.channels),
    ]
    sample = ["The data are simulated: no real person was recorded."] * study.simulated + [out.text]
    markers = _markers(rows) if with_markers else {}
    return Background(markers, exclusions, sample, contents_by_code(study), _scenes(study))


def _scenes(study: Study) -> dict[str, list[Event]]:
    scenes = defaultdict(list)
    rows = study.stimuli.filter(scenes__isnull=False).order_by("scenes__start_s", "scenes__name")
    for code, start_s, name in rows.values_list("code", "scenes__start_s", "scenes__name"):
        scenes[code].append(Event(start_s, name))
    return dict(scenes)


def stimulus_digests(study: Study) -> dict[str, str]:
    """Of what an analysis can read of the stimuli. Scenes do not move the study's revision."""
    return {"scenes": _digest(study, _scenes(study)), "content": _content_digest(study)}


@until_changed
def _content_digest(study: Study) -> str:
    contents = contents_by_code(study).items()
    return _digest(study, {c: one.fingerprint for c, one in contents if one.curves or one.lines})


def _digest(study: Study, by_code: Mapping[str, object]) -> str:
    """Stimuli are known by the order of their making, which outlasts a rename and an archive."""
    codes = study.stimuli.order_by("pk").values_list("code", flat=True)
    facts = [(place, by_code[code]) for place, code in enumerate(codes) if code in by_code]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _markers(rows: Included) -> dict[tuple[str, str], list[Event]]:
    gaps = defaultdict(list)
    markers: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for trial in Trial.objects.filter(visit__in=rows.visits).exclude(excluded_reason=""):
        gaps[trial.visit_id].append(trial)
    for recording in _recordings(rows).select_related("visit__participant"):
        visit = recording.visit
        markers[visit.participant.code, visit.name] += [
            event
            for event in _events(recording)
            if not any(each.start_s - 0.05 <= event.time_s < each.end_s for each in gaps[visit.pk])
        ]
    return markers


def _recordings(rows: Included) -> QuerySet[Recording]:
    return Recording.objects.filter(visit__in=rows.visits).prefetch_related("channels__array")


def _events(recording: Recording) -> Iterator[Event]:
    """Its own markers, each trigger line's pulses, and the code that its lines make together."""
    for source in sources_of(recording):
        way, lines = source.key.partition(":")[0], source.channels
        usable = all(line.kind == Kind.TRIGGER and not line.excluded_reason for line in lines)
        if usable and way in ("events", "pulses", "code"):
            name = f"{lines[0]} " if way == "pulses" else "Code " * (way == "code")
            yield from (replace(each, label=name + each.label) for each in source.placed_events())


@until_changed
def marker_labels(study: Study) -> list[str]:
    """The commonest, for a form to offer."""
    recordings = _recordings(included(study))
    stored = recordings.prefetch_related(None).values_list("events", flat=True)
    labels = Counter(event["label"] for events in stored.iterator() for event in events)
    for recording in recordings.filter(channels__kind=Kind.TRIGGER).distinct()[:_SCANNED]:
        labels.update(event.label for event in _events(recording))
    return sorted(
        (label for label, _ in labels.most_common(_MOST_OFFERED) if label), key=natural_key
    )
