"""All that a run gives, and the file that holds it: a zip of plain arrays and JSON.

The file keeps people in small parts, so that a page about one of them reads no more in a large
study than in a small one.
"""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from processing.errors import InputError
from processing.evaluation.folds import Prediction
from processing.evaluation.summary import Summary
from processing.findings import Section, Track
from processing.signals import Floats, Ints, Mask, Texts
from processing.windows import Windows

FORMAT_VERSION = 2
_PEOPLE_A_PART = 8
# By their place in the result, so that parts can be put back in order.
_SECTIONS = TypeAdapter(dict[int, Section])
_TRACKS = TypeAdapter(dict[int, Track])

Stored = Mapping[str, NDArray[Any]]
_Finding = TypeVar("_Finding", Section, Track)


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
    timing: Floats | None = None
    audience: Floats | None = None  # as in `Prediction`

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

    @classmethod
    def unscored(cls, windows: Windows, answer: Prediction) -> "Predictions":
        return cls.of(
            windows,
            model=np.asarray(answer.values, float),
            probabilities=answer.probabilities,
            interval=answer.interval,
            audience=answer.audience,
        )

    def __len__(self) -> int:
        return len(self.model)

    def __getitem__(self, rows: Mask | Ints) -> "Predictions":
        return Predictions(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, NDArray[Any]]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def classes_at(
        self, classes: Sequence[str], participant: str, visit: str, times_s: Floats
    ) -> Texts:
        """The class predicted at each time by the last window to cover it, or ""."""
        own = np.flatnonzero((self.participant == participant) & (self.visit == visit))
        if not len(own):
            return np.full(len(times_s), "")
        own = own[np.argsort(self.start_s[own])]
        rows = own[(np.searchsorted(self.start_s[own], times_s, "right") - 1).clip(min=0)]
        covered = (self.start_s[rows] <= times_s) & (times_s < self.end_s[rows])
        return np.where(covered, np.array(classes)[self.model[rows].astype(int)], "")

    def for_trial(self, participant: str, visit: str, onset_s: float) -> "Predictions":
        same_onset = np.abs(self.onset_s - onset_s) < 1e-6
        return self[same_onset & (self.participant == participant) & (self.visit == visit)]

    def save(self, path: Path) -> None:
        _write(path, self._arrays("", _number_parts(self.participant.tolist())))

    @classmethod
    def load(
        cls,
        path: Path,
        participant: str | None = None,
        target: int = 0,
        twin: bool = False,
        unrated: bool = False,
    ) -> "Predictions":
        """From a file of predictions, or a result's file without reading the rest of it."""
        prefix = (f"{target - 1}/" if target else "") + ("twin/" if twin else "")
        with _open(path) as stored:
            return cls._read(stored, prefix + "unrated/" * unrated, participant)

    def _arrays(self, prefix: str, parts: Mapping[str, int]) -> Stored:
        columns = self.columns()
        table = np.empty(len(self), [(name, c.dtype, c.shape[1:]) for name, c in columns.items()])
        for name, column in columns.items():
            table[name] = column
        row_parts = np.array([parts[code] for code in self.participant.tolist()], int)
        rows = {
            f"{prefix}predictions/{part}": table[row_parts == part]
            for part in range(max(parts.values(), default=0) + 1)
        }
        return rows | {f"{prefix}people": np.array(list(parts), str)}

    @classmethod
    def _read(cls, stored: Stored, prefix: str, participant: str | None = None) -> "Predictions":
        parts = _parts_to_read(stored, prefix, participant)
        table = np.concatenate([stored[f"{prefix}predictions/{part}"] for part in parts])
        if participant is not None:
            table = table[table["participant"] == participant]
        return cls(**{name: table[name].copy() for name in table.dtype.names or ()})


@dataclass(frozen=True, eq=False)
class Result:
    summary: Summary
    predictions: Predictions  # out of fold
    sections: tuple[Section, ...] = ()
    tracks: tuple[Track, ...] = ()
    model: bytes | None = None  # a final model's own file: `save` leaves it out
    twin: "Result | None" = None  # of an `as-published` run: the same under a strict protocol
    others: tuple["Result", ...] = ()  # the further targets
    unrated: Predictions | None = None  # of clips that nobody rated, by a model of all the others

    def to_json(self) -> dict[str, Any]:
        return self.summary.to_json()

    def classes_at(self, participant: str, visit: str, times_s: Floats) -> Texts:
        if not self.summary.classes:
            raise InputError("The earlier run predicts a rating. Choose one that predicts classes.")
        return self.predictions.classes_at(self.summary.classes, participant, visit, times_s)

    def save(self, path: Path) -> None:
        _write(path, self._arrays(""))

    @classmethod
    def load(cls, path: Path) -> "Result":
        with _open(path) as stored:
            return cls._read(stored, "")

    def _arrays(self, prefix: str) -> Stored:
        found: tuple[Section | Track, ...] = (*self.sections, *self.tracks)
        named = [each.participant for each in found if each.participant is not None]
        parts = _number_parts(self.predictions.participant.tolist() + named)
        texts = {
            "summary": self.summary.model_dump_json().encode(),
            "sections": _SECTIONS.dump_json(_only(self.sections, None)),
        }
        for part in {parts[code] for code in named}:
            people = [code for code in parts if parts[code] == part]
            texts[f"sections/{part}"] = _SECTIONS.dump_json(_only(self.sections, *people))
            texts[f"tracks/{part}"] = _TRACKS.dump_json(_only(self.tracks, *people))
        arrays = {prefix + name: np.frombuffer(text, np.uint8) for name, text in texts.items()}
        arrays |= self.predictions._arrays(prefix, parts)
        if self.unrated:
            viewers = _number_parts(self.unrated.participant.tolist())
            arrays |= self.unrated._arrays(f"{prefix}unrated/", viewers)
        if self.twin:
            arrays |= self.twin._arrays(f"{prefix}twin/")
        for number, other in enumerate(self.others):
            arrays |= other._arrays(f"{prefix}{number}/")
        return arrays

    @classmethod
    def _read(cls, stored: Stored, prefix: str) -> "Result":
        summary = Summary.model_validate_json(stored[f"{prefix}summary"].tobytes())
        unrated = f"{prefix}unrated/"
        return cls(
            summary,
            Predictions._read(stored, prefix),
            _every_section(stored, prefix),
            _parse(_TRACKS, stored, _names(stored, prefix, "tracks")),
            twin=cls._read(stored, f"{prefix}twin/") if summary.twin else None,
            others=tuple(cls._read(stored, f"{prefix}{n}/") for n in range(len(summary.others))),
            unrated=Predictions._read(stored, unrated) if f"{unrated}people" in stored else None,
        )


def load_sections(path: Path, participant: str | None = None) -> list[Section]:
    """One person's or, with no code, those on the whole study."""
    with _open(path) as stored:
        names = _names(stored, "", "sections", participant) if participant else ["sections"]
        return list(_only(_parse(_SECTIONS, stored, names), participant).values())


def load_every_section(path: Path) -> list[Section]:
    with _open(path) as stored:
        return list(_every_section(stored, ""))


def load_tracks(path: Path, participant: str) -> list[Track]:
    with _open(path) as stored:
        names = _names(stored, "", "tracks", participant)
        return list(_only(_parse(_TRACKS, stored, names), participant).values())


def _every_section(stored: Stored, prefix: str) -> tuple[Section, ...]:
    return _parse(_SECTIONS, stored, [f"{prefix}sections", *_names(stored, prefix, "sections")])


def _only(findings: Iterable[_Finding], *people: str | None) -> dict[int, _Finding]:
    return {place: each for place, each in enumerate(findings) if each.participant in people}


def _number_parts(codes: Iterable[str]) -> dict[str, int]:
    return {code: place // _PEOPLE_A_PART for place, code in enumerate(dict.fromkeys(codes))}


def _parts_to_read(stored: Stored, prefix: str, participant: str | None) -> list[int]:
    """Never none: even a part without the person has the columns."""
    parts = _number_parts(stored[f"{prefix}people"].tolist())
    return sorted({*parts.values(), 0}) if participant is None else [parts.get(participant, 0)]


def _names(stored: Stored, prefix: str, kind: str, participant: str | None = None) -> list[str]:
    names = (f"{prefix}{kind}/{part}" for part in _parts_to_read(stored, prefix, participant))
    return [name for name in names if name in stored]


def _parse(
    adapter: TypeAdapter[dict[int, _Finding]], stored: Stored, names: list[str]
) -> tuple[_Finding, ...]:
    found = ChainMap(*(adapter.validate_json(stored[name].tobytes()) for name in names))
    return tuple(found[place] for place in sorted(found))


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
