"""What ratings leave open: the scale that they are on, and whether they correct earlier ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from processing.layouts.answers import Rated
from processing.layouts.lab_file import KnownStudy
from processing.layouts.plan import Question
from processing.layouts.rated_trials import rated_again
from processing.layouts.sittings import Share, Sitting
from processing.readers.ratings_scales import conventional_scale, on_a_smaller_scale
from processing.readers.ratings_trace import ReadRatings, Trace
from processing.signals import Floats
from processing.study import Rating, Scale

_RATED_TOGETHER = {"valence", "arousal", "dominance"}
_ByPerson = list[tuple[str, Floats]]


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
    by_person: Mapping[str, Sequence[Share]],
    known: KnownStudy,
    notes: list[str],
    questions: list[Question],
) -> set[Share]:
    """Returns those that must wait: beside ratings on another scale, none could be analysed."""
    shares = [share for theirs in by_person.values() for share in theirs]
    assumed, doubts = _assume_scales(by_person, known, notes)
    scaled = {*known.scales, *(dimension for own in assumed.values() for dimension in own)}
    scaled |= {one.dimension for share in shares for one in _ratings_in(share) if one.scale}
    waiting = set()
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
            if mixed := sorted(unknown & doubts.keys()) or sorted(unknown & scaled):
                cause = doubts.get(mixed[0], f"Other {mixed[0]} ratings have one")
                text += f" {cause}. Give the ends, or give each file its own in a header like "
                text += f"“{mixed[0]} (0-100)”."
                waiting.add(share)
            questions.append(Question(share.file.place, text, bool(mixed and share.trials)))
    return waiting


def _assume_scales(
    by_person: Mapping[str, Sequence[Share]], known: KnownStudy, notes: list[str]
) -> tuple[dict[str, dict[str, Scale]], dict[str, str]]:
    """Scales by likeness and dimension, and why a dimension seems to be on more than one."""
    parts = defaultdict(list)
    for person, shares in by_person.items():
        for share in shares:
            for rating in _unscaled(share):
                parts[rating.dimension, share.file.likeness, person].append(rating.values)
    unstated: dict[str, dict[str, _ByPerson]] = defaultdict(lambda: defaultdict(list))
    for (dimension, likeness, person), traces in parts.items():
        unstated[dimension][likeness].append((person, np.concatenate(traces)))
    assumed: dict[str, dict[str, Scale]] = defaultdict(dict)
    doubts, ranges = {}, {}
    for dimension, people in unstated.items():
        sets = {likeness: _together(theirs) for likeness, theirs in people.items()}
        pooled: _ByPerson = []
        for likeness, values in sets.items():
            ranges[likeness, dimension] = np.array([values.min(), values.max()])
            scale = _likely_scale(values, list(sets.values()), known.scales.get(dimension))
            if not scale:
                pooled += people[likeness]
            elif doubt := _two_scales(dimension, people[likeness], scale):
                doubts[dimension] = doubt
            else:
                assumed[likeness][dimension] = scale
        if pooled and (doubt := _two_scales(dimension, [*pooled, *known.unscaled(dimension)])):
            doubts[dimension] = doubt
    for likeness, own in assumed.items():
        for dimension in sorted(own.keys() & _RATED_TOGETHER - known.scales.keys()):
            beside = [own[other] for other in own.keys() & _RATED_TOGETHER]
            if any(_may_be_on(one, own[dimension], ranges[likeness, dimension]) for one in beside):
                del own[dimension]
        for dimension, scale in own.items():
            low, high = ranges[likeness, dimension]
            notes.append(
                f"No scale is stated for {dimension}, which runs from {low:g} to {high:g}. It was "
                f"taken as the usual {scale.low:g} to {scale.high:g}."
            )
    return assumed, doubts


def _may_be_on(other: Scale, assumed: Scale, ends: Floats) -> bool:
    """Arousal that stops at 7, beside valence from 1 to 9, may have been rated up to 9."""
    own_foot = ends[0] == assumed.low != other.low
    same_middle = other.low + other.high == assumed.low + assumed.high
    return bool(other.holds(ends).all()) and not own_foot and not same_middle


def _together(people: _ByPerson) -> Floats:
    return np.concatenate([values for _, values in people])


def _two_scales(dimension: str, people: _ByPerson, scale: Scale | None = None) -> str:
    people = [(who, given[~np.isnan(given)]) for who, given in people if not np.isnan(given).all()]
    whole = scale or Scale(_together(people).min(), _together(people).max())
    for who, values in people:
        if on_a_smaller_scale(values, whole):
            return (
                f"Participant {who}'s {dimension} runs from {values.min():g} to {values.max():g} "
                f"and everyone's from {whole.low:g} to {whole.high:g}, as if on two scales"
            )
    return ""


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
