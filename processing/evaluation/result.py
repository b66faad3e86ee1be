"""All that a run gives, and the file that holds it: a zip of plain arrays and JSON."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from processing.errors import InputError
from processing.evaluation.summary import Summary
from processing.findings import Section, Track
from processing.signals import Floats, Ints, Mask, Texts
from processing.windows import Windows

FORMAT_VERSION = 1
_SECTIONS = TypeAdapter(tuple[Section, ...])
_TRACKS = TypeAdapter(tuple[Track, ...])

Stored = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row a window, in order of participant, visit and trial. Times are on the visit's clock.

    A class is an index into the summary's `classes`.
    """

    participant: Texts
    visit: Texts
    stimulus: Texts
    onset_s: Floats
    start_s: Floats
    end_s: Floats
    model: Floats
    probabilities: Floats | None = None  # a column a class
    interval: Floats | None = None  # low and high
    truth: Floats | None = None  # this and the rest are None where a saved model was applied
    constant: Floats | None = None
    clip: Floats | None = None
    clip_time: Floats | None = None

    @classmethod
    def of(cls, windows: Windows, **columns: Any) -> "Predictions":
        visits = np.array([visit.name for visit, _ in windows.trials], str)
        onsets = np.array([trial.onset_s for _, trial in windows.trials], float)
        return cls(
            windows.participant,
            visits[windows.trial_index],
            windows.stimulus,
            onsets[windows.trial_index],
            windows.start_s,
            windows.end_s,
            **columns,
        )

    def __len__(self) -> int:
        return len(self.model)

    def __getitem__(self, rows: Mask | Ints) -> "Predictions":
        return Predictions(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, NDArray[Any]]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def for_trial(self, participant: str, visit: str, onset_s: float) -> "Predictions":
        same_onset = np.abs(self.onset_s - onset_s) < 1e-6
        return self[same_onset & (self.participant == participant) & (self.visit == visit)]

    def save(self, path: Path) -> None:
        _write(path, self.columns())

    @classmethod
    def load(cls, path: Path) -> "Predictions":
        """From a file of predictions, or a result's file without reading the rest of it."""
        with _open(path) as stored:
            return _read_predictions(stored, "")


@dataclass(frozen=True, eq=False)
class Result:
    summary: Summary
    predictions: Predictions  # out of fold
    sections: tuple[Section, ...] = ()
    tracks: tuple[Track, ...] = ()
    model: bytes | None = None  # a final model's own file: `save` leaves it out
    twin: "Result | None" = None  # of an `as-published` run: the same under a strict protocol
    others: tuple["Result", ...] = ()  # the further targets

    def to_json(self) -> dict[str, Any]:
        return self.summary.to_json()

    def classes_at(self, participant: str, visit: str, times_s: Floats) -> Texts:
        """The class predicted at each time by the last window to cover it, or ""."""
        if not self.summary.classes:
            raise InputError("The earlier run predicts a rating. Choose one that predicts classes.")
        every = self.predictions
        own = np.flatnonzero((every.participant == participant) & (every.visit == visit))
        if not len(own):
            return np.full(len(times_s), "")
        own = own[np.argsort(every.start_s[own])]
        rows = own[(np.searchsorted(every.start_s[own], times_s, "right") - 1).clip(min=0)]
        covered = (every.start_s[rows] <= times_s) & (times_s < every.end_s[rows])
        return np.where(covered, np.array(self.summary.classes)[every.model[rows].astype(int)], "")

    def save(self, path: Path) -> None:
        _write(path, self._arrays(""))

    @classmethod
    def load(cls, path: Path) -> "Result":
        with _open(path) as stored:
            return cls._read(stored, "")

    def _arrays(self, prefix: str) -> Stored:
        texts = {
            "summary": self.summary.model_dump_json().encode(),
            "sections": _SECTIONS.dump_json(self.sections),
            "tracks": _TRACKS.dump_json(self.tracks),
        }
        own = self.predictions.columns() | {k: np.frombuffer(v, np.uint8) for k, v in texts.items()}
        arrays = {prefix + name: array for name, array in own.items()}
        if self.twin:
            arrays |= self.twin._arrays(f"{prefix}twin/")
        for number, other in enumerate(self.others):
            arrays |= other._arrays(f"{prefix}{number}/")
        return arrays

    @classmethod
    def _read(cls, stored: Stored, prefix: str) -> "Result":
        summary = Summary.model_validate_json(stored[f"{prefix}summary"].tobytes())
        return cls(
            summary,
            _read_predictions(stored, prefix),
            _SECTIONS.validate_json(stored[f"{prefix}sections"].tobytes()),
            _TRACKS.validate_json(stored[f"{prefix}tracks"].tobytes()),
            twin=cls._read(stored, f"{prefix}twin/") if summary.twin else None,
            others=tuple(cls._read(stored, f"{prefix}{n}/") for n in range(len(summary.others))),
        )


def load_sections(path: Path) -> tuple[Section, ...]:
    with _open(path) as stored:
        return _SECTIONS.validate_json(stored["sections"].tobytes())


def load_tracks(path: Path) -> tuple[Track, ...]:
    with _open(path) as stored:
        return _TRACKS.validate_json(stored["tracks"].tobytes())


def _read_predictions(stored: Stored, prefix: str) -> Predictions:
    names = (field.name for field in fields(Predictions) if prefix + field.name in stored)
    return Predictions(**{name: stored[prefix + name] for name in names})


def _write(path: Path, arrays: Stored) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)


@contextmanager
def _open(path: Path) -> Iterator[Stored]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError("This result was written by a newer VA Lab. Upgrade to read it.")
            yield stored
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError("A stored result is damaged. Make the run again.") from error
