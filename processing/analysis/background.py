"""What an analysis may know of a study beyond its signals, trials and ratings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from processing.errors import InputError
from processing.names import fold
from processing.signals import Event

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


def named(typed: str, names: Iterable[str], noun: str) -> str:
    """The one of `names` that was meant, whatever its letter case or spacing."""
    names = list(dict.fromkeys(names))
    alike = [typed] if typed in names else [name for name in names if fold(name) == fold(typed)]
    if len(alike) != 1:
        choices = f" Choose from: {', '.join(names[:40])}." if names else ""
        raise InputError(f"The study has no {noun} “{typed}”.{choices}")
    return alike[0]
