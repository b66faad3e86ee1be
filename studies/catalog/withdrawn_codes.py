"""The codes of people who withdrew. Nobody takes one until an owner frees it."""

from collections.abc import Iterable

from processing.errors import InputError
from processing.names import code_key
from studies.access.models import Study
from studies.access.tokens import digest


def code_digest(code: str) -> str:
    return digest(code_key(code))


def unmistakable(study: Study, codes: Iterable[str]) -> set[str]:
    """“P07” can only be a person. “7” or “A” can be anything, and “S1” may be a stimulus too."""
    stimuli = {code.casefold() for code in study.stimuli.values_list("code", flat=True)}
    return {c for c in codes if len(c) > 1 and not c.isdecimal() and c.casefold() not in stimuli}


class WithdrawnCodes:
    """As they stand when it is made, in any spelling."""

    def __init__(self, study: Study) -> None:
        self._rows = study.withdrawn_codes
        self._digests = set(self._rows.values_list("digest", flat=True))

    def __contains__(self, code: str) -> bool:
        return code_digest(code) in self._digests

    def add(self, codes: Iterable[str]) -> None:
        for code in codes:
            self._rows.get_or_create(digest=code_digest(code))

    def free(self, code: str) -> None:
        self._rows.filter(digest=code_digest(code)).delete()

    def refuse(self, *codes: str) -> None:
        """Without naming the code, since a job keeps its message."""
        if any(code in self for code in codes):
            raise InputError(
                "One of these codes belongs to someone who withdrew from this study. To use it "
                "again, an owner must register it under “Participants”."
            )
