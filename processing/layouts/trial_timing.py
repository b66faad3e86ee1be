"""Gives trials their times on a visit's clock, from triggers or from other trials."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isnan

from processing.alignment.markers import MarkerFit, align_by_markers
from processing.alignment.trials import TrialRule, make_trials
from processing.errors import InputError
from processing.layouts.answers import Answers
from processing.names import code_key
from processing.signals import Event
from processing.study import UNTIMED_BEFORE_S, Trial

_SHORTEST_TRIAL_S = 1.0  # a shorter pulse marks a moment, and is not the trial's length
_BETWEEN_UNTIMED_S = 10
_NO_LENGTH = "Give the length of a trial."


def from_events(events: Sequence[Event], answers: Answers) -> tuple[Trial, ...]:
    """`events` are at the edge that marks the onset."""
    if not events:
        raise InputError("Nothing in it marks a trial. Choose other markers, or none.")
    if not answers.duration_s and min(e.duration_s for e in events) < _SHORTEST_TRIAL_S:
        raise InputError(f"Its markers do not say when a trial ends. {_NO_LENGTH}")
    until = "fixed" if answers.duration_s else "duration"
    rule = TrialRule.parse(
        {"until": until, "duration_s": answers.duration_s, "stimuli": answers.stimuli}
    )
    found = make_trials(events, rule)
    if found.problems:
        raise InputError(found.problems[0])
    by_line = answers.events == "lines"
    return tuple(replace(trial, condition=trial.stimulus * by_line) for trial in found.trials)


def fit_to(trials: Sequence[Trial], codes: Sequence[str], events: Sequence[Event]) -> MarkerFit:
    """From the trials' own clock to that of the events."""
    labels = codes if any(codes) else [trial.stimulus for trial in trials]
    onsets = [Event(trial.onset_s, label) for trial, label in zip(trials, labels, strict=True)]
    try:
        return align_by_markers(onsets, events)
    except InputError as error:
        cause = str(error).partition(". ")[0]
        raise InputError(
            f"The {len(trials)} trials do not match the {len(events)} triggers. {cause}. Check "
            "the onset column and the triggers, or say that both count from the recording's start."
        ) from None


def by_triggers(
    trials: Sequence[Trial], codes: Sequence[str], events: Sequence[Event]
) -> tuple[Trial, ...]:
    """Each trial takes the next event with its code or, with no codes, simply the next."""
    labels = codes if any(codes) else [trial.stimulus for trial in trials]
    wanted = list(map(code_key, labels))
    coded = [event for event in events if code_key(event.label) in wanted]
    # A missed or extra trigger would shift every later trial, so the whole order must agree.
    if [code_key(event.label) for event in coded] == wanted:
        events = coded
    elif any(codes) or len(events) != len(trials):
        order = ", whose codes come in another order" * any(codes)
        raise InputError(
            f"It has {len(trials)} trials, but the recording has {len(events)} triggers{order}. "
            "Check which codes start a trial."
        )
    return tuple(
        replace(trial, onset_s=event.time_s, duration_s=length_s(trial, event.duration_s))
        for trial, event in zip(trials, events, strict=True)
    )


def by_stimulus(trials: Sequence[Trial], timed: Iterable[Trial]) -> tuple[Trial, ...]:
    """Each showing takes the times of the same showing among `timed`, if it is there."""
    showings = defaultdict[str, deque[Trial]](deque)
    for trial in sorted(timed, key=lambda trial: trial.onset_s):
        if not trial.resumed_s:
            showings[code_key(trial.stimulus)].append(trial)
    result = []
    for trial in trials:
        if same := showings[code_key(trial.stimulus)]:
            twin = same.popleft()
            trial = replace(trial, onset_s=twin.onset_s, duration_s=twin.duration_s)
        result.append(trial)
    return tuple(result)


def waiting(trials: Sequence[Trial], others: Iterable[Trial]) -> tuple[Trial, ...]:
    """Those that still have no onset go in their order to where untimed trials wait."""
    onset_s = min([2 * UNTIMED_BEFORE_S, *(t.onset_s for t in others)])  # clocks may still move
    result = []
    for trial in reversed(trials):
        if isnan(trial.onset_s):
            onset_s -= length_s(trial) + _BETWEEN_UNTIMED_S
            trial = replace(trial, onset_s=onset_s, duration_s=length_s(trial))
        result.append(trial)
    return tuple(reversed(result))


def length_s(trial: Trial, pulse_s: float = 0) -> float:
    if not isnan(trial.duration_s):
        return trial.duration_s
    if pulse_s < _SHORTEST_TRIAL_S:
        raise InputError(f"No column says when a trial ends. {_NO_LENGTH}")
    return pulse_s


def merged(trials: Iterable[Trial]) -> tuple[Trial, ...]:
    """In their order, with what several files say of one showing put together."""
    found: dict[tuple[str, float], Trial] = {}
    for trial in trials:
        if (
            old := found.setdefault(key := (code_key(trial.stimulus), trial.onset_s), trial)
        ) is not trial:
            found[key] = replace(
                old,
                condition=trial.condition or old.condition,
                emotion=trial.emotion or old.emotion,
                ratings=(*old.ratings, *trial.ratings),
            )
    return tuple(sorted(found.values(), key=lambda trial: trial.onset_s))
