"""An optional study.json, which gives in writing what the page would ask."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from processing.errors import InputError
from processing.layouts.answers import Answers, Content
from processing.readers.text import read_text
from processing.settings import Settings

_MAX_BYTES = 1_000_000


class StudyDescription(Settings):
    name: str = Field(default="", max_length=120)
    time_zone: str | None = None
    simulated: bool = False
    scales: dict[str, tuple[float, float]] = {}
    # Answers to what files do not say, by a pattern for their names.
    files: dict[str, Answers] = {}
    recordings: dict[str, Answers] = {}
    annotations: dict[str, Answers] = {}

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        if zone and zone not in available_timezones():
            raise ValueError("use a name like Europe/Dublin")
        return zone

    @field_validator("scales")
    @classmethod
    def _ordered(cls, scales: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        return Answers.parse({"scales": scales}).scales

    def with_answers(self, files: Mapping[str, Any]) -> Self:
        return self.parse(self.model_dump(exclude_unset=True) | {"files": {**self.files, **files}})

    def answers_for(self, path: Path, content: Content) -> dict[str, Any]:
        own = {Content.RECORDING: self.recordings, Content.RATINGS: self.annotations}
        answers = _answers(self.files, path) | _answers(own.get(content, {}), path)
        if self.scales and answers.get("content", content) in (Content.RATINGS, Content.TRIALS):
            answers["scales"] = self.scales | answers.get("scales", {})
        return answers


def _answers(by_pattern: Mapping[str, Settings], path: Path) -> dict[str, Any]:
    """Where several patterns match the end of the path, the later one's answer counts."""
    place, answers = PurePosixPath(path.as_posix().casefold()), dict[str, Any]()
    for pattern, options in by_pattern.items():
        if PurePosixPath(pattern).parts and place.match(pattern.casefold()):
            answers |= options.model_dump(exclude_unset=True)
    return answers


def read_description(files: Iterable[Path]) -> StudyDescription:
    found = (file for file in files if file.name.casefold() == "study.json")
    path = min(found, key=lambda file: len(file.parts), default=None)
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
