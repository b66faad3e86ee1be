"""Participants' attributes, as groups and as scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from processing.errors import InputError
from processing.evaluation.attributes import given_values, mostly_numbers, number
from processing.screening.groups import split
from processing.signals import Floats, Texts
from processing.study import Study

_MOST_GROUPS = 9


@dataclass(frozen=True, eq=False)
class Attributes:
    by_person: Mapping[str, Mapping[str, object]]

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls({visit.participant: visit.attributes for visit in study.visits})

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for own in self.by_person.values() for name in own))

    def texts(self, name: str, people: Texts) -> Texts:
        """Empty for someone without a value."""
        return _spread(self._given(name), people)

    def groups(self, name: str, people: Texts) -> Texts:
        return _spread(split(self._given(name), _MOST_GROUPS), people)

    def numbers(self, name: str, people: Texts) -> Floats:
        found = {}
        for person, text in self._given(name).items():
            if (value := number(text)) is None:
                raise InputError(
                    f"“{name}” must be a number, but {person} has “{text}”. Correct it, or "
                    "compare it as groups."
                )
            found[person] = value
        return np.array([found.get(person, math.nan) for person in people.tolist()])

    def is_numeric(self, name: str) -> bool:
        """Mostly so, since one mistyped value should be pointed out and not hide the rest."""
        return bool(mostly_numbers(self._given(name)))

    def _given(self, name: str) -> dict[str, str]:
        return given_values({person: own.get(name) for person, own in self.by_person.items()})


def _spread(texts: Mapping[str, str], people: Texts) -> Texts:
    return np.array([texts.get(person, "") for person in people.tolist()], str)
