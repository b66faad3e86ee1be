"""Trials from events: trigger pulses, markers, device tags, label runs or an events table."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from processing.names import code_key
from processing.settings import Names, Settings
from processing.signals import Event
from processing.study import Trial

EDGES = {"start": "Rising edge: the pulse starts", "end": "Falling edge: the pulse ends"}


class TrialRule(Settings):
    starts: Names = Field(
        (), title="Events that start a trial", description="Their labels. Empty: every event."
    )
    edge: Literal["start", "end"] = Field("start", title="The edge of a pulse that is the onset")
    until: Literal["duration", "next", "pair", "marker", "fixed", "stimulus"] = Field(
        "duration",
        title="A trial ends",
        description="With its event (duration), at the next start (next), at every second event "
        "(pair), at an end event (marker), after a set time (fixed) or with its video (stimulus).",
    )
    ends: Names = Field((), title="Events that end a trial", description="Their labels.")
    duration_s: float | None = Field(None, gt=0, title="Length of a trial (s)")
    delay_s: float = Field(
        0, title="Delay (s)", description="From an event to the moment that it stands for."
    )
    debounce_s: float = Field(
        0,
        ge=0,
        title="Ignore repeats within (s)",
        description="For a button that was pressed twice.",
    )
    stimuli: dict[str, str] = Field(
        {},
        title="Stimulus for each label",
        description="Without one, the participant's order names the trials, or else the label.",
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.until == "marker" and not self.ends:
            raise ValueError("Name the events that end a trial")
        if self.until == "fixed" and self.duration_s is None:
            raise ValueError("Give the length of a trial")
        return self


@dataclass(frozen=True)
class FoundTrials:
    """A trial's stimulus is empty where it cannot be told. Any problem needs a look."""

    trials: tuple[Trial, ...]
    found: int  # starts, including any for which no end was found
    expected: int | None
    problems: tuple[str, ...]


def make_trials(
    events: Iterable[Event],
    rule: TrialRule,
    order: Sequence[str] = (),
    durations_s: Mapping[str, float] | None = None,
    expected: int | None = None,
    end_s: float | None = None,
) -> FoundTrials:
    """Trials on the events' own clock.

    `order` is this participant's stimuli as shown, `durations_s` each stimulus's length, and
    `end_s` the recording's end, which closes the last trial when each runs until the next.
    """
    starts = _starts_and_ends(_debounced(at_edge(events, rule.edge), rule.debounce_s), rule, end_s)
    if rule.until == "next" and len(starts) - 1 == (len(order) or expected):
        starts.pop()  # the last event only closes the trial before it
    expected = len(order) or expected
    problems = []
    if not starts or (expected is not None and len(starts) != expected):
        wanted = "" if expected is None else f", expected {expected}"
        problems.append(f"Found {len(starts)} trials{wanted}. Check which events start a trial.")
    names = _name([start.label for start, _ in starts], rule, order, problems)

    trials: list[Trial] = []
    for (start, stop_s), name in zip(starts, names, strict=True):
        if rule.until == "stimulus" and name in (durations_s or {}):
            stop_s = start.time_s + (durations_s or {})[name]
        place = f"The trial at {start.time_s:.1f} s"
        if stop_s is None or stop_s <= start.time_s:
            problems.append(f"{place} has no end. Choose another way for trials to end.")
            continue
        trial = Trial(name, start.time_s + rule.delay_s, stop_s - start.time_s)
        if trials and trial.onset_s < trials[-1].end_s - 0.1:
            overlap_s = trials[-1].end_s - trial.onset_s
            problems.append(f"{place} starts {overlap_s:.1f} s before the one before it ends.")
        trials.append(trial)
    return FoundTrials(tuple(trials), len(starts), expected, tuple(problems))


def at_edge(events: Iterable[Event], edge: str) -> list[Event]:
    return [Event(e.time_s + e.duration_s, e.label) if edge == "end" else e for e in events]


def _debounced(events: Iterable[Event], within_s: float) -> list[Event]:
    kept, last_s = [], dict[str, float]()
    for event in sorted(events, key=lambda event: event.time_s):
        if event.label not in last_s or event.time_s - last_s[event.label] > within_s:
            kept.append(event)
            last_s[event.label] = event.time_s
    return kept


def _starts_and_ends(
    events: list[Event], rule: TrialRule, end_s: float | None
) -> list[tuple[Event, float | None]]:
    start_keys = set(map(code_key, rule.starts or rule.stimuli))
    end_keys = set(map(code_key, rule.ends)) if rule.until == "marker" else set()

    def is_start(event: Event) -> bool:
        return (
            code_key(event.label) in start_keys
            if start_keys
            else code_key(event.label) not in end_keys
        )

    if rule.until == "marker":
        found: list[tuple[Event, float | None]] = []
        for event in events:
            if code_key(event.label) in end_keys and found and found[-1][1] is None:
                found[-1] = (found[-1][0], event.time_s)
            elif is_start(event):
                found.append((event, None))
        return found

    starts = list(filter(is_start, events))
    times_s = [event.time_s for event in starts]
    stops_s: list[float | None]
    if rule.until == "pair":
        starts, stops_s = starts[::2], [*times_s[1::2], None]
    elif rule.until == "next":
        stops_s = [*times_s[1:], end_s]
    elif rule.until == "stimulus":
        stops_s = [None] * len(starts)
    else:
        fixed_s = rule.duration_s if rule.until == "fixed" else None
        stops_s = [event.time_s + (fixed_s or event.duration_s) for event in starts]
    return list(zip(starts, stops_s, strict=False))


def _name(
    labels: list[str], rule: TrialRule, order: Sequence[str], problems: list[str]
) -> list[str]:
    known = {code_key(name): name for name in order} | {
        code_key(k): v for k, v in rule.stimuli.items()
    }
    names = [known.get(code_key(label), label) for label in labels]
    # Codes such as 1 may be a stimulus's name by accident; one repeated label names nothing.
    named = all(code_key(label) in known for label in labels) and len(set(labels)) > 1
    if order and not (rule.stimuli or named):
        # After one missed event every later name would be wrong, so then none is given.
        return list(order) if len(order) == len(labels) else [""] * len(labels)
    if absent := Counter(order) - Counter(names):
        problems.append(f"No trial was found for {', '.join(absent)}.")
    elif len(order) == len(names) and list(order) != names:
        problems.append(f"The events give the order {', '.join(names)}, not {', '.join(order)}.")
    return names
