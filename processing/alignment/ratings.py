"""Gives a rating file's traces to one visit's trials, without stretching or padding them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from processing.alignment.placement import Placement
from processing.alignment.rating_clock import by_date
from processing.codes import KnownCodes
from processing.names import words
from processing.readers.ratings_trace import ReadRatings, Trace, cut
from processing.study import Rating, Trial, showing_numbers

_AT_ZERO = Placement()
_WHOLE_VISIT_WORDS = {"rating", "ratings", "annotation", "annotations", "joystick", "visit"}


def attach_ratings(
    trials: Sequence[Trial],
    file: ReadRatings,
    started_at: datetime | None = None,
    time_zone: str | None = None,
    stimulus: str = "",
    placement: Placement = _AT_ZERO,
) -> tuple[tuple[Trial, ...], list[str]]:
    """The trials with the file's ratings added, and notes on what found no place.

    A trace belongs to `stimulus`, to one that the file's name or rows name, or else to the whole
    visit, whose clock reads zero at `started_at`, and on which `placement` puts the file's own
    clock. Every trace is taken to be this participant's.
    """
    stimuli = list(dict.fromkeys(trial.stimulus for trial in trials))
    stem, shown_in = Path(file.name).stem, partial(KnownCodes(stimuli).within, run_together=True)
    several = len({item.stimulus for item in file.entries}) > 1
    in_name = "" if several else stimulus or _rated_alone(shown_in(stem), file, trials)
    traces = by_date(file, started_at, time_zone).traces
    owners = [in_name or shown_in(trace.stimulus) for trace in traces]
    from_onset = _counts_from_onset(traces, owners, trials, placement)
    showings = showing_numbers((trial.stimulus, trial.resumed_s) for trial in trials)

    result, notes = list(trials), []
    for trace, owner in zip(traces, owners, strict=True):
        dated = trace.dated
        if not owner and trace.stimulus:
            notes.append(f"No trial shows “{trace.stimulus}”, so its ratings were left out.")
            continue
        if not owner and not dated and not _covers_a_visit(trace, stem, trials):
            notes.append(
                "It seems to rate one trial, but its name matches no stimulus, so it was left "
                f"out. Name it for one of: {', '.join(stimuli[:12])}."
            )
            continue
        numbers = [n for n, trial in enumerate(trials) if owner in ("", trial.stimulus)]
        own_clock = bool(owner) and not dated and (from_onset or trace.times_s is None)
        if own_clock and len({showings[n] for n in numbers}) > 1:
            notes.append(f"“{owner}” was shown more than once; its first showing got the ratings.")
            numbers = [n for n in numbers if showings[n] == numbers[0]]
        placed = trace if own_clock else _placed(trace, placement)
        cuts = {n: _cut_for(trials[n], placed, own_clock) for n in numbers}
        if not any(cuts.values()):
            notes.append(f"No {trace.dimension} rating falls inside a trial. Check the times.")
        for n, rating in cuts.items():
            if rating and _already_rated(result[n], rating):
                notes.append(
                    f"“{trials[n].stimulus}” already has {rating.dimension} from this rater, so "
                    "the second was left out. A rater column tells raters apart."
                )
            elif rating:
                result[n] = replace(result[n], ratings=(*result[n].ratings, rating))
    for label in file.emotions:
        owner = in_name or shown_in(label.stimulus)
        result = [replace(t, emotion=label.emotion) if t.stimulus == owner else t for t in result]
    return tuple(result), [f"{file.name}: {note}" for note in dict.fromkeys([*file.notes, *notes])]


def _placed(trace: Trace, placement: Placement) -> Trace:
    if trace.times_s is None:
        return trace
    return replace(trace, times_s=placement.to_visit(trace.times_s))


def _cut_for(trial: Trial, trace: Trace, from_onset: bool) -> Rating | None:
    return cut(trace, 0.0 if from_onset else trial.onset_s, trial.duration_s, trial.resumed_s)


def _rated_alone(stimulus: str, file: ReadRatings, trials: Sequence[Trial]) -> str:
    """Empty if the traces run through the whole visit: `sub_1` need not be about stimulus 1."""
    timed = (trace.times_s for trace in file.traces if trace.times_s is not None)
    span_s = max((times_s[-1] - times_s[0] for times_s in timed), default=0)
    shown_s = sum(trial.duration_s for trial in trials if trial.stimulus == stimulus)
    visit_s = trials[-1].onset_s - trials[0].onset_s if trials else 0
    return "" if 0 < visit_s < span_s > 1.5 * shown_s else stimulus


def _counts_from_onset(
    traces: Sequence[Trace],
    owners: Sequence[str],
    trials: Sequence[Trial],
    placement: Placement,
) -> bool:
    """Times beside a stimulus may also be on the visit clock, if many more fit that way."""
    by_onset = by_visit = 0
    firsts = {trial.stimulus: trial for trial in reversed(trials)}
    for trace, owner in zip(traces, owners, strict=True):
        if trial := firsts.get(owner):
            by_onset += _count(cut(trace, 0.0, trial.duration_s))
            by_visit += _count(cut(_placed(trace, placement), trial.onset_s, trial.duration_s))
    starts_at_zero = all(t.times_s is None or t.times_s[0] < 2 for t in traces)
    return starts_at_zero or by_onset >= by_visit


def _count(rating: Rating | None) -> int:
    return len(rating.values) if rating else 0


def _covers_a_visit(trace: Trace, stem: str, trials: Sequence[Trial]) -> bool:
    if trace.times_s is None:
        return len(trials) == 1
    longest_s = max((trial.duration_s for trial in trials), default=0)
    plainly_named = set(words(stem)) <= _WHOLE_VISIT_WORDS
    return len(trials) == 1 or plainly_named or trace.times_s[-1] > 1.1 * longest_s + 1


def _already_rated(trial: Trial, new: Rating) -> bool:
    return any(
        (old.dimension, old.rater, old.times_s is None)
        == (new.dimension, new.rater, new.times_s is None)
        for old in trial.ratings
    )
