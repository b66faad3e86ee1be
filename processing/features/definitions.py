"""How a family describes its features and its cleaning.

Pages list these definitions, so a family's module imports nothing heavier than NumPy. Its cleaner
is named in text, and loaded when a signal is first cleaned.
"""

import pkgutil
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from processing.cleaning.cleaned import Cleaned
from processing.signals import Floats, Signal

Values = Mapping[str, Floats]

_IMPORTING = threading.Lock()


def load(name: str) -> Any:
    """A module, or "module:name". Threads that import SciPy at once can get half-built modules."""
    with _IMPORTING:
        return pkgutil.resolve_name(name)


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    unit: str  # "{unit}" stands for the channel's own
    definition: str
    shortest_window_s: float = 0.0
    reach_s: float = 0.0  # how far before or after the window it reads
    shortest_by_name_s: float | None = None  # a paper's shorter window, for those who ask by name


@dataclass(frozen=True, eq=False)
class Group:
    """Features that are computed together.

    `compute(cleaned, start_s, end_s)` gives, for each feature, one value a window and NaN where
    there is none, which `undefined` explains. Windows may overlap and come in any order.
    `applies(channel, channels)` can limit the group to some channel keys of a study. A
    group of the `whole_sensor` is given once, on its first axis, from whichever axes were recorded.
    """

    name: str
    features: tuple[Feature, ...]
    compute: Callable[[Cleaned, Floats, Floats], Values]
    undefined: str = "The window holds too little usable signal."
    applies: Callable[[str, Collection[str]], bool] = lambda channel, channels: True
    whole_sensor: bool = False


@dataclass(frozen=True, eq=False)
class Family:
    """All that is particular to one kind of signal.

    `cleaner` is "module:function", called as `function(signal, companions, **settings)` to give a
    `Cleaned`. The signal is not flat, and a reviewer's artefacts are already NaN in it.
    `is_companion(signal, other)` picks what else of the visit it needs, and `settings` names the
    fields of `CleaningSettings` that it takes. Raise `version` when any result changes.

    `sets` names choices of features or groups. "standard", unless given, is all of `groups`.
    """

    cleaner: str
    groups: tuple[Group, ...]
    version: int = 1
    sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    is_companion: Callable[[Signal, Signal], bool] = lambda signal, other: False
    settings: tuple[str, ...] = ()
    repairs: bool = False  # what the cleaner flags and keeps is mended, so features may read it
