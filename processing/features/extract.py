"""From a study's windows to a table of features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from processing.errors import InputError
from processing.features import normalise as references
from processing.features.axes import is_first_axis
from processing.features.catalogue import check_names, choose
from processing.features.definitions import Feature, Group
from processing.features.measure import Measurer, long_enough
from processing.features.settings import CleaningSettings, Normalisation, PreprocessSettings
from processing.features.table import Column, FeatureTable, Missing, Withheld
from processing.signals import Floats, Ints, Mask, Signal
from processing.study import Study, Visit
from processing.windows import Windows, make_windows
from processing.workspace import Workspace

Wanted = str | Sequence[str]


def preprocess(
    study: Study, settings: PreprocessSettings, workspace: Workspace | None = None
) -> tuple[Windows, FeatureTable]:
    windows = make_windows(study, settings.window_s, settings.step_s)
    wanted = dict.fromkeys(settings.channels or study.channels, settings.features)
    return windows, extract(windows, wanted, workspace, settings.normalise, settings)


def extract(
    windows: Windows,
    features: Wanted | Mapping[str, Wanted] = "standard",
    workspace: Workspace | None = None,
    normalise: Normalisation = "none",
    cleaning: CleaningSettings | None = None,
) -> FeatureTable:
    """`features` names features, groups or sets, for every channel or for each channel key.

    A channel gives those of them that its kind has.
    """
    workspace = workspace or Workspace()
    if normalise == "baseline":
        references.check_baselines(windows)
    measurers, columns, withheld = [], [], []
    for channel, chosen in _choose(windows.study, features).items():
        kept, piece = {}, _first_piece(windows, channel)
        for feature, group in chosen.items():
            column = _column(piece, channel, feature, normalise)
            if len(windows) and not long_enough(feature, windows.end_s - windows.start_s).any():
                withheld.append(Withheld(column, _too_short(feature)))
            else:
                kept[feature] = group
                columns.append(column)
        if any("{unit}" in feature.unit for feature in kept):
            _check_units(windows, channel, normalise)
        if kept:
            measurers.append(Measurer(windows.study, channel, kept, workspace, cleaning))

    values = np.full((len(windows), len(columns)), np.nan)
    has_signal = {measurer.channel: np.zeros(len(windows), bool) for measurer in measurers}
    missing: list[Missing] = []
    for part in _measure_all(windows, measurers, normalise, workspace):
        places = np.flatnonzero([column.channel == part.channel for column in columns])
        values[np.ix_(part.rows, places)] = part.values
        has_signal[part.channel][part.rows] = part.has_signal
        missing += part.missing
    return FeatureTable(values, tuple(columns), has_signal, tuple(withheld), tuple(missing))


def _choose(
    study: Study, features: Wanted | Mapping[str, Wanted]
) -> dict[str, dict[Feature, Group]]:
    if not isinstance(features, Mapping):
        features = dict.fromkeys(study.channels, features)
    chosen = {}
    for channel, wanted in features.items():
        if channel not in study.channels:
            raise InputError(
                f"The study has no channel “{channel}”. Choose from: {', '.join(study.channels)}."
            )
        names = [wanted] if isinstance(wanted, str) else wanted
        check_names(names, study.channels.values())
        chosen[channel] = {
            feature: group
            for feature, group in choose(study.channels[channel], names).items()
            if group.applies(channel, study.channels)
            and (not group.whole_sensor or is_first_axis(channel, features))
        }
    return chosen


def _check_units(windows: Windows, channel: str, normalise: Normalisation) -> None:
    """Z-scores free each person, or each trial, from the unit that the others are in."""
    people = np.unique(windows.participant).tolist()
    if normalise != "trial":
        for pooled in [[each] for each in people] if normalise == "person" else [people]:
            windows.study.check_unit(channel, pooled)


def _first_piece(windows: Windows, channel: str) -> Signal:
    """Of someone who has windows, where one of them has the channel."""
    visits = (*(visit for visit, _ in windows.by_visit()), *windows.study.visits)
    return next(piece for visit in visits for piece in windows.study.pieces(visit, channel))


def _column(piece: Signal, channel: str, feature: Feature, normalise: Normalisation) -> Column:
    unit = feature.unit.replace("{unit}", piece.unit or "a.u.")
    return Column(channel, piece.kind, feature, "z" if normalise in ("person", "trial") else unit)


def _too_short(feature: Feature) -> str:
    return f"It needs a window of at least {feature.shortest_window_s:g} s."


@dataclass(frozen=True, eq=False)
class _PersonChannel:
    """One channel of one participant."""

    channel: str
    rows: Ints
    values: Floats
    has_signal: Mask
    missing: list[Missing]


def _measure_all(
    windows: Windows, measurers: list[Measurer], normalise: Normalisation, workspace: Workspace
) -> Iterator[_PersonChannel]:
    if not len(windows):
        return
    length_s = references.reference_length_s(windows, normalise)
    people = windows.participant
    rows = {person: np.flatnonzero(people == person) for person in dict.fromkeys(people.tolist())}
    tasks = [(person, measurer) for person in rows for measurer in measurers]
    pool = ThreadPoolExecutor(workspace.threads)
    try:
        parts = pool.map(
            lambda task: _measure(windows, rows[task[0]], task[1], normalise, length_s), tasks
        )
        for done, (person, measurer) in enumerate(tasks):
            activity = f"Measuring {measurer.channel} of {person}"
            workspace.progress.advance(done / len(tasks), activity)
            yield next(parts)
    finally:
        pool.shutdown(cancel_futures=True)


def _measure(
    windows: Windows, rows: Ints, measurer: Measurer, normalise: Normalisation, length_s: float
) -> _PersonChannel:
    own, person = windows[rows], str(windows.participant[rows[0]])
    values = np.full((len(own), len(measurer.features)), np.nan)
    unusable: dict[str, Mask] = defaultdict(lambda: np.zeros(len(own), bool))
    reference: dict[Visit, tuple[Floats, Floats]] = {}
    for number, visit in enumerate(windows.study.visits):
        if visit.participant != person:
            continue
        asked = np.flatnonzero(own.visit_index == number)
        pieces = measurer.pieces(visit)
        tiles = references.reference_windows(normalise, visit, pieces, length_s)
        spans = np.hstack([[own.start_s[asked], own.end_s[asked]], tiles])
        measured = measurer.measure(visit, *spans)
        values[asked] = measured.values[: len(asked)]
        reference[visit] = tiles, measured.values[len(asked) :]
        for reason, mask in measured.unusable.items():
            unusable[reason][asked] = mask[: len(asked)]

    normalised = _normalised(own, values, reference, normalise)
    has_signal = ~np.any(list(unusable.values()), axis=0)
    causes = _causes(own, measurer, values, normalised, unusable)
    missing = [
        Missing(person, measurer.channel, tuple(names), count, reason)
        for (reason, count), names in causes.items()
    ]
    return _PersonChannel(measurer.channel, rows, normalised, has_signal, missing)


def _normalised(
    windows: Windows,
    values: Floats,
    reference: Mapping[Visit, tuple[Floats, Floats]],
    normalise: Normalisation,
) -> Floats:
    if normalise == "none":
        return values
    if normalise == "person":
        return references.z_scores(values, np.vstack([found for _, found in reference.values()]))
    result = values.copy()
    for visit, trial, rows in windows.by_trial():
        (start_s, end_s), found = reference[visit]
        if normalise == "baseline":
            result[rows] = references.change_from(values[rows], found)
        else:
            inside = (start_s >= trial.start_s) & (end_s <= trial.end_s)
            result[rows] = references.z_scores(values[rows], found[inside])
    return result


def _causes(
    windows: Windows,
    measurer: Measurer,
    values: Floats,
    normalised: Floats,
    unusable: Mapping[str, Mask],
) -> dict[tuple[str, int], list[str]]:
    """The features that are absent for each reason and count. A value has its first reason only."""
    causes = defaultdict(list)
    for place, (feature, group) in enumerate(measurer.features.items()):
        unexplained = np.isnan(normalised[:, place])
        for reason, applies in (
            *unusable.items(),
            (_too_short(feature), ~long_enough(feature, windows.end_s - windows.start_s)),
            (group.undefined, np.isnan(values[:, place])),
            ("The period to normalise against gives no value.", np.ones(len(windows), bool)),
        ):
            if count := int(np.count_nonzero(unexplained & applies)):
                causes[reason, count].append(feature.name)
                unexplained &= ~applies
    return causes
