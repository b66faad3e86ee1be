"""How a result's frozen checksums differ from today's, in words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from processing.kinds import Kind
from studies.recordings.checksums import BRIGHTNESS, SCHEDULE, Checksums

_MOST_NAMED = 5


@dataclass
class FrozenInputs:
    """What one run or analysis read."""

    checksums: dict[int | None, Checksums] = field(default_factory=dict)  # None: someone removed
    former_codes: frozenset[tuple[int, str]] = frozenset()  # as `ChecksumScope` takes them


def frozen_by_result(
    rows: Iterable[tuple[int, int | None, str, Checksums]], codes: Mapping[int, str]
) -> dict[int, FrozenInputs]:
    """Each row has a result's id, then a person's id, and their code and checksums at the time."""
    found: dict[int, FrozenInputs] = defaultdict(FrozenInputs)
    for result, person, code, checksums in rows:
        found[result].checksums[person] = checksums
        if person is not None and codes.get(person, code) != code:
            found[result].former_codes |= {(person, code)}
    return found


def signal_parts(kinds: Iterable[Kind]) -> set[str]:
    kinds = set(kinds)
    if Kind.PPG in kinds:  # pulse is cleaned with the accelerometer's help
        kinds.add(Kind.ACCELERATION)
    return {f"signal:{kind}" for kind in kinds}


def changes(
    then: Mapping[int | None, Checksums],
    now: Mapping[int, Checksums],
    codes: Mapping[int, str],
    reads: Collection[str],
    chosen: Collection[str] = (),
) -> list[str]:
    """`reads` are the parts that matter, and `chosen` the people, if not everyone does."""
    people = defaultdict(list)
    for person, code in codes.items():
        if person not in then:
            if person in now and (not chosen or code in chosen):
                people["Added since"].append(code)
        elif person not in now:
            people["Left out since"].append(code)
        elif then[person] != now[person]:
            differing = [p for p in sorted(reads) if then[person].get(p) != now[person].get(p)]
            if "trials" in differing:  # their ratings and times come and go with them
                differing = [p for p in differing if not p.startswith(("ratings:", SCHEDULE))]
            for part in differing:
                people[f"{part_label(part)} changed"].append(code)
    removed = ["A participant has been removed."] if None in then else []
    return removed + [f"{change}: {_some(found)}." for change, found in people.items()]


def part_label(part: str) -> str:
    kind, _, name = part.partition(":")
    if kind == "signal":
        return Kind(name).label
    labels = {
        "ratings": f"{name.capitalize()} ratings",
        "attribute": f"Participant's {name}",
        BRIGHTNESS: "The stimuli's brightness",
    }
    return labels.get(kind, kind.capitalize())


def _some(codes: list[str]) -> str:
    rest = len(codes) - _MOST_NAMED
    named = ", ".join(codes[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
    if not codes[0].isdecimal():
        return named
    return f"participant{'s' if codes[1:] else ''} {named}"  # a bare number reads as a count
