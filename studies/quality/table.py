"""The feature table, kept as one file a participant so that one person can be erased."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from processing.errors import InputError
from processing.features import clean, family, measure
from processing.features.catalogue import choose
from processing.features.settings import PreprocessSettings
from processing.features.table import Column, FeatureTable
from processing.kinds import Kind
from processing.signals import Floats
from processing.study import Study
from processing.windows import Windows, known_times, make_windows
from studies.catalog.models import Participant, Trial, Visit
from studies.files.store import StagedFile, stage
from studies.pages.downloads import Part
from studies.quality.models import FeatureRows, Preprocessing
from studies.recordings.loading import included
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys

MAX_VALUES = 250_000_000  # 2 GB
FIRST_FEATURE = 3  # after the rows for trial, start and end
_TRIAL_FIELDS = {"visit": str, "stimulus": str, "condition": str, "trial_onset_s": float}
_ROWS_AT_ONCE = 20_000


def check_size(study: Study, settings: PreprocessSettings) -> None:
    windows = len(make_windows(study, settings.window_s, settings.step_s))
    kinds = [kind for key, kind in study.channels.items() if key in (settings.channels or [key])]
    features = sum(len(choose(kind, settings.features)) for kind in kinds)
    if windows * features > MAX_VALUES:
        raise InputError(
            f"{windows:,} windows of {features:,} features is more than the {MAX_VALUES:,} values "
            "that a table may hold. Choose a longer step, or fewer features or channels."
        )


def describe(column: Column) -> dict[str, str]:
    return {
        "key": column.key,
        "channel": column.channel,
        "name": column.feature.name,
        "label": column.feature.label,
        "unit": column.unit,
        "definition": column.feature.definition,
        "version": _version(column.channel),
    }


def is_superseded(made: Preprocessing) -> bool:
    """Whether cleaning or features have changed since, with an upgrade."""
    return any(column.get("version") != _version(column["channel"]) for column in made.columns)


def _version(channel: str) -> str:
    own = family(Kind(channel.partition(":")[0])).version
    return f"{clean.FORMAT_VERSION}.{measure.FORMAT_VERSION}.{own}"


def stage_rows(
    windows: Windows, features: FeatureTable, visits: Sequence[Visit], scratch: Path
) -> Iterator[tuple[FeatureRows, StagedFile]]:
    """Unsaved rows with their files, even for someone who has no windows."""
    visit_ids = {(visit.participant.code, visit.name): visit.pk for visit in visits}
    missing = defaultdict(list)
    for gap in features.missing:
        missing[gap.participant].append([gap.channel, gap.features, gap.windows, gap.reason])
    for code, person in {visit.participant.code: visit.participant for visit in visits}.items():
        rows = np.flatnonzero(windows.participant == code)
        numbers, own_numbers = np.unique(windows.trial_index[rows], return_inverse=True)
        trials = [
            {
                "visit_id": visit_ids[code, visit.name],
                "visit": visit.name,
                "stimulus": trial.stimulus,
                "condition": trial.condition,
                "trial_onset_s": trial.onset_s,
            }
            for visit, trial in (windows.trials[number] for number in numbers)
        ]
        places = [own_numbers, windows.start_s[rows], windows.end_s[rows]]
        path = scratch / f"{uuid.uuid4().hex}.npy"
        np.save(path, np.ascontiguousarray(np.vstack([*places, features.values[rows].T])))
        part = FeatureRows(
            participant=person, trials=trials, missing=missing[code], windows=len(rows)
        )
        yield part, stage(path, "features.npy")


@dataclass(frozen=True)
class OwnRows:
    """One person's `FeatureRows`, as far as they may be used today."""

    participant: Participant
    trials: list[dict[str, Any]]
    missing: list[Any]
    values: Floats

    @property
    def windows(self) -> int:
        return self.values.shape[1]


def people(made: Preprocessing) -> list[OwnRows]:
    """Whatever has since been excluded, or is without consent, is left out at once."""
    allowed = included(made.study).visits.values("participant")
    rows = FeatureRows.objects.filter(participant__in=allowed, windows__gt=0)
    rows = rows.select_related("participant", "file").defer("checksums", "participant__attributes")
    trials = Trial.objects.of(made.study).exclude(excluded_reason="")
    excluded = set(trials.values_list("visit", "onset_s"))
    emptied = _emptied_columns(made)
    found = (_without(one, excluded, emptied) for one in rows.order_by("participant__sort_key"))
    return [person for person in found if person.windows]


def _emptied_columns(made: Preprocessing) -> dict[int, list[int]]:
    """By visit, the places of the features whose channel is excluded there, with all its pieces."""
    channels = Channel.objects.of(made.study)
    if not channels.exclude(excluded_reason="").exists():
        return {}
    places: dict[int, list[int]] = defaultdict(list)
    keys, rows = channel_keys(channels), channels.values_list("pk", "recording__visit")
    left = {(visit, keys.get(pk)) for pk, visit in rows.filter(excluded_reason="")}
    for visit, key in {(visit, keys.get(pk)) for pk, visit in rows} - left:
        places[visit] += [
            n for n, c in enumerate(made.columns, FIRST_FEATURE) if c["channel"] == key
        ]
    return places


def _without(
    stored: FeatureRows, excluded: set[tuple[int, float]], emptied: dict[int, list[int]]
) -> OwnRows:
    values = np.load(stored.file.path, mmap_mode="c")  # writes stay in memory
    for number, trial in enumerate(stored.trials):
        if places := emptied.get(trial["visit_id"]):
            values[np.ix_(places, values[0] == number)] = np.nan
    kept = np.array([(t["visit_id"], t["trial_onset_s"]) not in excluded for t in stored.trials])
    if not kept.all():
        numbers = values[0].astype(int)
        values = np.array(values[:, kept[numbers]])
        values[0] = (np.cumsum(kept) - 1)[numbers[kept[numbers]]]
    return OwnRows(stored.participant, list(compress(stored.trials, kept)), stored.missing, values)


def parts(made: Preprocessing) -> Iterator[Part]:
    """A row a window and a column a feature, for `studies.pages.downloads`."""
    yield _part(made, "", [], np.empty((FIRST_FEATURE + len(made.columns), 0)))
    for person in people(made):
        for first in range(0, person.windows, _ROWS_AT_ONCE):
            rows = np.array(person.values[:, first : first + _ROWS_AT_ONCE])
            yield _part(made, person.participant.code, person.trials, rows)


def _part(made: Preprocessing, code: str, trials: list[dict[str, Any]], rows: Floats) -> Part:
    trial, start_s, end_s = rows[0].astype(int), rows[1], rows[2]
    about = {
        name: np.array([each[name] for each in trials], kind)[trial]
        for name, kind in _TRIAL_FIELDS.items()
    }
    times = {
        "clip_time_s": (start_s - about["trial_onset_s"]).round(6),
        "trial_onset_s": known_times(about["trial_onset_s"]),
        "start_s": known_times(start_s),
        "end_s": known_times(end_s),
    }
    features = zip((column["key"] for column in made.columns), rows[FIRST_FEATURE:], strict=True)
    return {"participant": np.full(len(trial), code)} | about | times | dict(features)


def dictionary(made: Preprocessing) -> Part:
    """What each column of features is."""
    fields = {"column": "key", "feature": "label", "unit": "unit", "definition": "definition"}
    return {heading: [column[key] for column in made.columns] for heading, key in fields.items()}
