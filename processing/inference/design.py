"""What was observed, and which factors vary within people and which between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import combinations
from typing import Self

import numpy as np

from processing import schedule
from processing.errors import InputError
from processing.missing_values import ratio
from processing.names import natural_key
from processing.signals import Floats, Ints, Mask, Texts

MOST_CELLS = 400
Term = tuple[str, ...]  # the names of the factors that interact in it


@dataclass(frozen=True, eq=False)
class Factor:
    name: str
    levels: tuple[str, ...]
    codes: Ints  # each observation's level
    within: bool = False

    @classmethod
    def of(cls, name: str, labels: Texts, person: Ints | None = None) -> Self:
        """It lies within people if anyone has more than one of its levels."""
        found, codes = np.unique(labels, return_inverse=True)
        order = np.argsort([natural_key(level) for level in found.tolist()], kind="stable")
        codes = np.argsort(order)[codes]
        within = person is not None and count(schedule.codes(person, codes)) > count(person)
        return cls(name, tuple(found[order].tolist()), codes, within)

    @property
    def coding(self) -> Floats:
        """Each level against the first, centred so that other terms average over the levels."""
        return np.eye(len(self.levels))[:, 1:] - 1 / len(self.levels)


def count(codes: Ints) -> int:
    return int(codes.max(initial=-1)) + 1


def subsets(factors: Sequence[Factor]) -> Iterator[tuple[Factor, ...]]:
    """From none of them to all."""
    for size in range(len(factors) + 1):
        yield from combinations(factors, size)


@dataclass(frozen=True, eq=False)
class Design:
    """One entry a trial, with nothing missing. A covariate is the same throughout a person."""

    values: Floats
    person: Factor
    stimulus: Factor
    factors: tuple[Factor, ...]
    covariates: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        values: Floats,
        people: Texts,
        stimuli: Texts,
        factors: Mapping[str, Texts],
        covariates: Mapping[str, Floats] | None = None,
    ) -> Self:
        person = Factor.of("participant", people)
        found = tuple(Factor.of(name, labels, person.codes) for name, labels in factors.items())
        _check_crossed(found)
        return cls(values, person, Factor.of("stimulus", stimuli), found, covariates or {})

    @property
    def within(self) -> tuple[Factor, ...]:
        return tuple(factor for factor in self.factors if factor.within)

    @property
    def between(self) -> tuple[Factor, ...]:
        return tuple(factor for factor in self.factors if not factor.within)

    @cached_property
    def firsts(self) -> Ints:
        """Each person's first observation."""
        return np.unique(self.person.codes, return_index=True)[1]

    @cached_property
    def cells(self) -> Floats:
        """Each person's means, with an axis for each factor within people. NaN: no trial."""
        axes = (self.person, *self.within)
        shape = [len(factor.levels) for factor in axes]
        place = np.ravel_multi_index([factor.codes for factor in axes], shape)
        totals, trials = (np.bincount(place, w, np.prod(shape)) for w in (self.values, None))
        return ratio(totals, trials).reshape(shape)

    @cached_property
    def complete(self) -> Mask:
        """The people who have a trial in every cell."""
        return np.asarray(np.isfinite(self.cells.reshape(len(self.cells), -1)).all(axis=1))

    def means(self, people: Mask, levels: Mapping[str, int]) -> Floats:
        """Each person's mean at these levels of the named factors. NaN: not in that group."""
        kept = people.copy()
        for factor in self.between:
            if factor.name in levels:
                kept &= factor.codes[self.firsts] == levels[factor.name]
        chosen = (levels.get(factor.name, slice(None)) for factor in self.within)
        cells = self.cells[(slice(None), *chosen)].reshape(len(kept), -1)
        filled = np.isfinite(cells).sum(axis=1) * kept
        return ratio(np.nansum(cells, axis=1), filled)

    def matrix(self, factors: Sequence[Factor], rows: Ints) -> tuple[Floats, dict[Term, slice]]:
        """The predictors of these observations, and each term's columns, for type III tests."""
        blocks = {
            tuple(factor.name for factor in term): reduce(
                _products, (f.coding[f.codes[rows]] for f in term), np.ones((len(rows), 1))
            )
            for term in subsets(factors)
        }
        for name, values in self.covariates.items():
            centred = values[rows, None] - values[rows].mean()
            blocks[name,] = centred / (centred.std() or 1)
        ends = np.cumsum([block.shape[1] for block in blocks.values()])
        columns = dict(zip(blocks, map(slice, [0, *ends], ends), strict=False))
        return np.hstack(list(blocks.values())), columns

    def place(self, term: Term) -> tuple[int, list[int]]:
        """Sorts terms: main effects first, in the order in which they were asked for."""
        order = [factor.name for factor in self.factors] + list(self.covariates)
        return len(term), sorted(map(order.index, term))

    def term_name(self, term: Term) -> str:
        return ":".join(sorted(term, key=lambda name: self.place((name,))))


def kronecker(parts: Iterable[np.ndarray]) -> np.ndarray:
    product: np.ndarray = np.ones((1, 1))
    for part in parts:
        product = np.kron(product, part)
    return product


def can_fit(predictors: Floats) -> bool:
    rows, columns = predictors.shape
    return rows > columns and np.linalg.matrix_rank(predictors.T @ predictors) == columns


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _check_crossed(factors: Sequence[Factor]) -> None:
    shape = [len(factor.levels) for factor in factors]
    for factor in factors:
        if len(factor.levels) < 2:
            raise InputError(
                f"Every trial with a value has the same {factor.name}, “{factor.levels[0]}”, so "
                "there is nothing to compare. Choose something else to compare."
            )
    if np.prod(shape, dtype=float) > MOST_CELLS:
        raise InputError(
            f"That makes {np.prod(shape, dtype=float):,.0f} cells to compare; the limit is "
            f"{MOST_CELLS}. Compare conditions, or choose fewer stimuli."
        )
    filled = np.zeros(shape, bool)
    filled[tuple(factor.codes for factor in factors)] = True
    if not filled.all():
        empty = zip(factors, np.argwhere(~filled)[0], strict=True)
        cell = " and ".join(f"{factor.name} “{factor.levels[level]}”" for factor, level in empty)
        raise InputError(
            f"No trial has {cell}, so their effects cannot be told apart. Compare one at a time."
        )
