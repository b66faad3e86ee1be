"""Reads a pickle of dicts and numeric arrays, and nothing else.

The names that NumPy pickles under resolve to stand-ins, so that no code named in the file runs,
and no array can be given a type that holds pointers.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from processing.errors import InputError


class _NumberType:
    def __init__(self, code: str, *flags: object) -> None:
        code = _text(code)
        if not re.fullmatch(r"[fiub][1248]", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}, not of numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(_text(state[1]))


class _Array:
    values: NDArray[Any]

    def __init__(self, *empty_shape: object) -> None:
        self.values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, shape, number_type, is_fortran, data = state
        self.values = _from_buffer(data, number_type, shape, "F" if is_fortran else "C")


def _from_buffer(data: Any, number_type: _NumberType, shape: Any, order: Any) -> NDArray[Any]:
    if not isinstance(number_type, _NumberType):
        raise pickle.UnpicklingError("an array has no type")
    return np.frombuffer(data, number_type.dtype).reshape(shape, order=order)


def _text(value: Any) -> Any:
    """Python 2's strings are loaded as bytes, which spares a copy of every array."""
    return value.decode("latin1") if isinstance(value, bytes) else value


def _latin1(text: str, encoding: str) -> bytes:
    """Stands in for `codecs.encode`, through which Python 3 writes bytes in old protocols."""
    if encoding != "latin1":
        raise pickle.UnpicklingError(f"it asks for the codec {encoding!r}")
    return text.encode("latin1")


_STAND_INS = {
    "numpy.ndarray": _Array,
    "numpy.dtype": _NumberType,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _latin1,
}


# The C unpickler sizes its memo by the largest index in the file, so a few bytes cost gigabytes.
class _ArraysOnly(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get(f"{module.replace('._core', '.core')}.{name}")
        if stand_in is None:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        # A fresh function, since a pickle can also set attributes on whatever it is given.
        return lambda *arguments: stand_in(*arguments)  # type: ignore[operator]


def load_arrays(path: Path) -> Any:
    """The file's dicts, with its arrays read-only."""
    try:
        with path.open("rb") as file:
            return _unwrapped(_ArraysOnly(file, encoding="bytes").load(), depth=4)
    except Exception as error:  # a damaged pickle can raise nearly anything
        reason = error if isinstance(error, pickle.UnpicklingError) else "it is damaged"
        raise InputError(
            f"{path.name} is not a pickle of plain arrays: {reason}. Nothing in it was run. "
            "Download the data set again."
        ) from error


def _unwrapped(value: Any, depth: int) -> Any:
    if isinstance(value, dict) and depth and len(value) < 30:
        return {_text(key): _unwrapped(inner, depth - 1) for key, inner in value.items()}
    return value.values if isinstance(value, _Array) else value
