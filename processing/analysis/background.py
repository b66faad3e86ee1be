"""What an analysis may know of a study beyond its signals, trials and ratings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from processing.codes import words_key
from processing.errors import InputError
from processing.signals import Event
from processing.stimulus_content import StimulusContent

WHOLE_PERSON = "All trials"


class Omission(NamedTuple):
    participant: str
    what: str
    reason: str


@dataclass(frozen=True, eq=False)
class Background:
    # By participant and visit name, on the visit's clock.
    markers: Mapping[tuple[str, str], Sequence[Event]] = field(default_factory=dict)
    exclusions: Sequence[Omission] = ()  # what reviewers kept out of the study
    about_the_sample: Sequence[str] = ()  # sentences for the methods text, naming nobody
    # By stimulus code, on the video's clock.
    contents: Mapping[str, StimulusContent] = field(default_factory=dict)
    scenes: Mapping[str, Sequence[Event]] = field(default_factory=dict)


def named(typed: str, names: Iterable[str], noun: str) -> str:
    """The one of `names` that was meant, whatever its letter case or spacing."""
    names = list(dict.fromkeys(names))
    key = words_key(typed)
    alike = [typed] if typed in names else [name for name in names if words_key(name) == key]
    if len(alike) != 1:
        choices = f" Choose from: {', '.join(names[:40])}." if names else ""
        raise InputError(f"The study has no {noun} “{typed}”.{choices}")
    return alike[0]
