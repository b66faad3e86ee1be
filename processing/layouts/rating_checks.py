"""What ratings leave open: the scale that they are on, and whether they correct earlier ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from processing.layouts.answers import Rated
from processing.layouts.plan import Question
from processing.layouts.rated_trials import rated_again
from processing.layouts.sittings import Share, Sitting
from processing.readers.ratings_scales import conventional_scale
from processing.readers.ratings_trace import ReadRatings, Trace
from processing.signals import Floats
from processing.study import Rating, Scale


def _ratings_in(share: Share) -> list[Rating | Trace]:
    in_trials = (
        r for trial in (share.trials.trials if share.trials else ()) for r in trial.ratings
    )
    return [*in_trials, *(share.ratings.traces if share.ratings else ())]


def _unscaled(share: Share) -> list[Rating | Trace]:
    if share.ratings and share.ratings.format == "pagan":  # unbounded by design
        return []
    found, answers = _ratings_in(share), share.file.answers
    unbounded = {answers.dimensions.get(name, name) for name in answers.unbounded}
    return [one for one in found if one.scale is None and one.dimension not in unbounded]


def settle_scales(
    shares: Sequence[Share], usual: Mapping[str, Scale], notes: list[str], questions: list[Question]
) -> list[Share]:
    """Returns those that must wait: beside ratings that have a scale, none could be analysed."""
    unstated: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    for share in shares:
        for rating in _unscaled(share):
            unstated[rating.dimension][share.file.likeness].append(rating.values)
    assumed: dict[str, dict[str, Scale]] = defaultdict(dict)
    for dimension, parts in unstated.items():
        sets = {likeness: np.concatenate(values) for likeness, values in parts.items()}
        for likeness, values in sets.items():
            if scale := _likely_scale(values, list(sets.values()), usual.get(dimension)):
                assumed[likeness][dimension] = scale
                notes.append(
                    f"No scale is stated for {dimension}, which runs from {values.min():g} to "
                    f"{values.max():g}. It was taken as the usual {scale.low:g} to {scale.high:g}."
                )
    scaled = {*usual, *(dimension for own in assumed.values() for dimension in own)}
    scaled |= {one.dimension for share in shares for one in _ratings_in(share) if one.scale}
    waiting = []
    for share in shares:
        share.file.assumed_scales = assumed[share.file.likeness]
        open_ones = set(_unscaled(share))
        if share.ratings:
            traces = _scaled(share.ratings.traces, open_ones, share.file.assumed_scales)
            share.ratings = replace(share.ratings, traces=traces)
        if share.trials:
            trials = tuple(
                replace(trial, ratings=_scaled(trial.ratings, open_ones, share.file.assumed_scales))
                for trial in share.trials.trials
            )
            share.trials = replace(share.trials, trials=trials)
        if unknown := {one.dimension for one in open_ones} - share.file.assumed_scales.keys():
            text = f"It does not state the scale of {' or '.join(sorted(unknown))}."
            if mixed := sorted(unknown & scaled):
                text += f" Other {mixed[0]} ratings have one, so it cannot come in without. "
                text += f"Give its ends, or a header like “{mixed[0]} (0-100)”."
                waiting.append(share)
            questions.append(Question(share.file.place, text, bool(mixed and share.trials)))
    return waiting


def _likely_scale(values: Floats, sets: Sequence[Floats], usual: Scale | None) -> Scale | None:
    """For one set of like files among `sets`, which may come from tasks with other scales."""
    filled = _filled_scale(values)
    if usual:
        return usual if usual.holds(values).all() and filled in (None, usual) else None
    akin = [other for other in sets if not (own := _filled_scale(other)) or own.holds(values).all()]
    return filled or conventional_scale(np.concatenate(akin))


def _filled_scale(values: Floats) -> Scale | None:
    """The conventional scale whose two ends the values reach exactly."""
    scale = conventional_scale(values)
    return scale if scale == Scale(values.min(), values.max()) else None


def _scaled(
    ratings: Sequence[Rated], open_ones: set[Rating | Trace], scales: Mapping[str, Scale]
) -> tuple[Rated, ...]:
    return tuple(
        replace(r, scale=scales.get(r.dimension)) if r in open_ones else r for r in ratings
    )


def settle_corrections(sitting: Sitting, notes: list[str], questions: list[Question]) -> None:
    """A file that rates the same again replaces its namesake. Under another name, it may as well
    be a second rater's."""
    shares = [share for share in sitting.shares if share.ratings]
    stored = sitting.known.ratings() if shares else ()
    for share in shares:
        assert share.ratings
        new = _about(share.ratings, share.file.stimulus)
        rivals = [old for old in stored if any(rated_again(old.traces, new))]
        namesake = next((old for old in rivals if _same_name(old.name, share.ratings.name)), None)
        if not (old := namesake or (rivals[0] if rivals and sitting.stimuli else None)):
            continue
        whole = all(rated_again(old.traces, new))
        if share.file.answers.replaces or (namesake and whole):
            share.replaces = old.name
            notes.append(f"{share.file.place} replaces {old.name} of {sitting.known.participant}.")
        else:
            sitting.shares.remove(share)
            text = (
                f"{sitting.known.participant} already has such ratings from {old.name}. Say that "
                "it replaces all of that file, or who else rated."
            )
            questions.append(Question(share.file.place, text))


def _about(file: ReadRatings, stimulus: str) -> list[Trace]:
    return [replace(trace, stimulus=trace.stimulus or stimulus) for trace in file.traces]


def _same_name(one: str, other: str) -> bool:
    """Whichever folders were dropped with it."""
    pairs = zip(*(reversed(PurePosixPath(name).parts) for name in (one, other)), strict=False)
    return all(a.casefold() == b.casefold() for a, b in list(pairs)[:2])
