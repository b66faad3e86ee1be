"""A plain study's optional study.json."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from processing.errors import InputError
from processing.readers.ratings import RatingOptions
from processing.readers.recording import ReadOptions
from processing.readers.text import read_text
from processing.settings import Settings
from processing.study import Scale

_MAX_BYTES = 1_000_000


class StudyDescription(Settings):
    name: str = Field(default="", max_length=120)
    time_zone: str | None = None
    simulated: bool = False
    scales: dict[str, tuple[float, float]] = {}
    # Answers to what files do not say, by a pattern for their names.
    recordings: dict[str, ReadOptions] = {}
    annotations: dict[str, RatingOptions] = {}

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        if zone and zone not in available_timezones():
            raise ValueError("use a name like Europe/Dublin")
        return zone

    @field_validator("scales")
    @classmethod
    def _ordered(cls, scales: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        if any(low >= high for low, high in scales.values()):
            raise ValueError("give each scale's lowest value, then its highest")
        return {dimension.strip().casefold(): ends for dimension, ends in scales.items()}

    @property
    def stated_scales(self) -> dict[str, Scale]:
        return {dimension: Scale(*ends) for dimension, ends in self.scales.items()}

    def read_options(self, path: Path) -> ReadOptions:
        return ReadOptions.parse(_answers(self.recordings, path))

    def rating_options(self, path: Path) -> RatingOptions:
        return RatingOptions.parse({"scales": self.scales} | _answers(self.annotations, path))


def _answers(by_pattern: Mapping[str, Settings], path: Path) -> dict[str, Any]:
    """Where several patterns match the end of the path, the later one's answer counts."""
    place, answers = PurePosixPath(path.as_posix().casefold()), dict[str, Any]()
    for pattern, options in by_pattern.items():
        if PurePosixPath(pattern).parts and place.match(pattern.casefold()):
            answers |= options.model_dump(exclude_unset=True)
    return answers


def read_description(files: Iterable[Path]) -> StudyDescription:
    path = next((file for file in files if file.name.casefold() == "study.json"), None)
    if path is None:
        return StudyDescription()
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path.name} is over 1 MB. It should hold only a few settings.")
    try:
        values = json.loads(read_text(path))
        if not isinstance(values, dict):
            raise InputError('It must hold one object, such as {"name": "My study"}.')
        return StudyDescription.parse(
            {key.casefold(): v for key, v in values.items() if v is not None}
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: {error.msg}. Correct it.") from None
    except (InputError, RecursionError) as error:
        raise InputError(f"{path.name}: {error}") from None
