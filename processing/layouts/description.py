"""A plain study's optional study.json."""

import json
from collections.abc import Iterable
from pathlib import Path
from zoneinfo import available_timezones

from pydantic import field_validator

from processing.errors import InputError
from processing.readers.text import read_text
from processing.settings import Settings
from processing.study import Scale

_MAX_BYTES = 1_000_000


class Description(Settings):
    name: str = ""
    time_zone: str | None = None
    simulated: bool = False
    scales: dict[str, tuple[float, float]] = {}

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


def read_description(files: Iterable[Path]) -> Description:
    path = next((file for file in files if file.name.casefold() == "study.json"), None)
    if path is None:
        return Description()
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path.name} is over 1 MB. It should hold only a few settings.")
    try:
        values = json.loads(read_text(path))
        if not isinstance(values, dict):
            raise InputError('It must hold one object, such as {"name": "My study"}.')
        return Description.parse({key.casefold(): v for key, v in values.items() if v is not None})
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: {error.msg}. Correct it.") from None
    except (InputError, RecursionError) as error:
        raise InputError(f"{path.name}: {error}") from None
