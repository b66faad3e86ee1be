"""Codes of participants, visits and stimuli: which spellings are the same, and how long."""

import re
from collections.abc import Iterable

from processing.errors import InputError
from processing.names import code_key

CODE_LENGTH = 100
_BETWEEN_WORDS = re.compile(r"[_ ]|-(?=[^\W_])")  # the hyphen of CS- is part of its code


class KnownCodes:
    """Found again however they are spelt: P01, p1 or P_01."""

    def __init__(self, codes: Iterable[str]) -> None:
        self._known = dict.fromkeys(codes)
        self._by_key = {code_key(code): code for code in reversed(self._known) if code}

    def __contains__(self, code: str) -> bool:
        return code_key(code) in self._by_key

    def learn(self, code: str) -> str:
        """Its known spelling, which is this one if it is new."""
        if not code or code in self._known:
            return code
        return self._by_key.setdefault(code_key(code), code)

    def within(self, place: str, but: str = "") -> str:
        """The one code that a name is, or has as whole words."""
        words = [word for word in _BETWEEN_WORDS.split(place) if word]
        spans = [(a, b) for b in range(len(words) + 1) for a in range(b)]
        spelt = {(a, b): code_key("-".join(words[a:b])) for a, b in spans}
        hits = [s for s in spans if spelt[s] in self._by_key and spelt[s] != code_key(but)]
        widest = {
            spelt[a, b]
            for a, b in hits
            if not any(c <= a and b <= d and (a, b) != (c, d) for c, d in hits)
        }
        return self._by_key[widest.pop()] if len(widest) == 1 else ""


def check_codes(source: str, *codes: str) -> None:
    for code in codes:
        if len(code) > CODE_LENGTH:
            raise InputError(
                f"{source}: “{code[:40]}…” is over {CODE_LENGTH} characters. Shorten it."
            )
