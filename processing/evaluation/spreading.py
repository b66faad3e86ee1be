"""Dealing a run's work into parts, and carrying their answers between processes."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

from processing.evaluation.arms import FoldAnswers
from processing.evaluation.folds import CannotFit

T = TypeVar("T")
_PARTS_EACH = 4
_TRUSTED = ("processing.", "sklearn.", "numpy.dtype")


def deal(items: Sequence[T], workers: int, threads: int = 1) -> Iterator[list[T]]:
    """Parts that shrink towards the end, so that they are few and yet the workers end together.

    Each but the last gives every one of a worker's threads the same number of items.
    """
    while items:
        size = threads * math.ceil(len(items) / (_PARTS_EACH * workers * threads))
        yield list(items[:size])
        items = items[size:]


def pack_answers(fitted: dict[int, FoldAnswers]) -> bytes:
    import skops.io

    return skops.io.dumps(
        {
            number: {p: str(each) if isinstance(each, CannotFit) else each for p, each in a.items()}
            for number, a in fitted.items()
        }
    )


def unpack_answers(file: bytes) -> dict[int, FoldAnswers]:
    """Not a pickle: it builds only types of the libraries that answers are made of."""
    import skops.io

    named = skops.io.get_untrusted_types(data=file)
    fitted = skops.io.loads(file, trusted=[name for name in named if name.startswith(_TRUSTED)])
    return {
        number: {p: CannotFit(each) if isinstance(each, str) else each for p, each in a.items()}
        for number, a in fitted.items()
    }
