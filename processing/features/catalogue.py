"""Which features there are, and what a feature's, group's or set's name stands for."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from processing.errors import InputError
from processing.features import KINDS, family, statistics
from processing.features.definitions import Feature, Group
from processing.kinds import Kind


def groups(kind: Kind) -> tuple[Group, ...]:
    return (*family(kind).groups, *statistics.GROUPS)


def sets(kind: Kind) -> dict[str, tuple[str, ...]]:
    return {
        "standard": tuple(group.name for group in family(kind).groups),
        "all": tuple(group.name for group in groups(kind)),
        **statistics.SETS,
        **family(kind).sets,
    }


def choose(kind: Kind, names: Iterable[str]) -> dict[Feature, Group]:
    """The features of this kind that the names stand for, in the order asked."""
    named_sets = sets(kind)
    members = [member for name in names for member in named_sets.get(name, (name,))]
    return {
        _as_named(feature) if feature.name in members else feature: group
        for member in members
        for group in groups(kind)
        for feature in group.features
        if member in (feature.name, group.name)
    }


def _as_named(feature: Feature) -> Feature:
    shortest_s = feature.shortest_by_name_s
    return replace(feature, shortest_window_s=shortest_s) if shortest_s else feature


def check_names(names: Sequence[str], kinds: Iterable[Kind] = ()) -> None:
    """Refuses a name that no kind of signal knows. `kinds` are tried first."""
    known: set[str] = set()
    for kind in (*kinds, *KINDS):
        known |= {*sets(kind), *(group.name for group in groups(kind))}
        known |= {feature.name for feature in choose(kind, ["all"])}
        if known.issuperset(names):
            return
    unknown = next(name for name in names if name not in known)
    close = difflib.get_close_matches(unknown, sorted(known))
    advice = f"Did you mean {' or '.join(close)}?" if close else "See the feature reference."
    raise InputError(f"There is no feature or set “{unknown}”. {advice}")


def list_features() -> dict[str, tuple[Feature, ...]]:
    """Every feature under its heading, for the reference. Loads nothing heavier than NumPy."""
    sections = {kind.label: family(kind).groups for kind in KINDS}
    sections["Any signal"] = statistics.GROUPS
    return {
        heading: tuple(feature for group in found for feature in group.features)
        for heading, found in sections.items()
        if found
    }
