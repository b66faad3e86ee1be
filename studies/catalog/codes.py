"""The codes that a study's rows have."""

from typing import Any, Self

from processing.codes import KnownCodes


class Codes(KnownCodes):
    @classmethod
    def of(cls, rows: Any, field: str = "code") -> Self:
        return cls(rows.values_list(field, flat=True))
