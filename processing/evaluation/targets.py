"""What a run predicts: a rating, a rating cut into classes, or a trial's or person's own label."""

from dataclasses import dataclass
from enum import StrEnum


class TargetKind(StrEnum):
    RATING = "rating"  # `valence`: regression
    LEVELS = "levels"  # `valence-2`, `valence-3`
    QUADRANT = "quadrant"
    CONDITION = "condition"
    EMOTION = "emotion"
    ATTRIBUTE = "attribute"  # `attribute:group`: of the participant


CLASS_TARGETS = tuple(kind for kind in TargetKind if kind is not TargetKind.RATING)

ATTRIBUTE_PREFIX = "attribute:"

_LEVELS = {"2": ("low", "high"), "3": ("low", "middle", "high")}
_QUADRANTS = tuple(f"{v} valence, {a} arousal" for v in _LEVELS["2"] for a in _LEVELS["2"])


@dataclass(frozen=True)
class Target:
    name: str
    kind: TargetKind
    dimensions: tuple[str, ...] = ()  # the ratings that it is made from
    classes: tuple[str, ...] = ()  # empty for a rating; the trials give a condition's or emotion's

    @classmethod
    def parse(cls, name: str) -> "Target":
        if name == "quadrant":
            return cls(name, TargetKind.QUADRANT, ("valence", "arousal"), _QUADRANTS)
        if name in ("condition", "emotion"):
            return cls(name, TargetKind(name))
        if name.startswith(ATTRIBUTE_PREFIX):
            return cls(name, TargetKind.ATTRIBUTE)
        dimension, _, count = name.rpartition("-")
        if dimension and count in _LEVELS:
            return cls(name, TargetKind.LEVELS, (dimension,), _LEVELS[count])
        return cls(name, TargetKind.RATING, (name,))

    @property
    def is_continuous(self) -> bool:
        return self.kind is TargetKind.RATING

    @property
    def noun(self) -> str:
        """For the middle of a sentence."""
        if self.kind is TargetKind.LEVELS:
            return self.dimensions[0]
        return self.name.removeprefix(ATTRIBUTE_PREFIX)

    @property
    def label(self) -> str:
        if self.kind is TargetKind.ATTRIBUTE:
            return f"Participant's {self.noun}"
        if self.kind is TargetKind.LEVELS:
            count = "two" if len(self.classes) == 2 else "three"
            return f"{self.dimensions[0].capitalize()}, {count} classes"
        return "Valence-arousal quadrant" if self.name == "quadrant" else self.name.capitalize()
