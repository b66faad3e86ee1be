"""Codes of participants, visits and stimuli: which spellings are the same, and how long."""

import re
from collections.abc import Iterable

from processing.errors import InputError
from processing.names import code_key, words

CODE_LENGTH = 100
_BETWEEN_WORDS = re.compile(r"[_ ]|-(?=[^\W_])")  # the hyphen of CS- is part of its code
_SIGN = re.compile(r"(?<=[^\W_])(\+|[-−](?![^\W_]))")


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
        parts = [word for word in _BETWEEN_WORDS.split(place) if word]
        spans = [(a, b) for b in range(len(parts) + 1) for a in range(b)]
        spelt = {(a, b): code_key("-".join(parts[a:b])) for a, b in spans}
        hits = [s for s in spans if spelt[s] in self._by_key and spelt[s] != code_key(but)]
        widest = {
            spelt[a, b]
            for a, b in hits
            if not any(c <= a and b <= d and (a, b) != (c, d) for c, d in hits)
        }
        return self._by_key[widest.pop()] if len(widest) == 1 else ""


def named_in(name: str, codes: Iterable[str]) -> str | None:
    """The code that a name is or contains as whole words, the longest if there are several."""
    by_key = {code_key(code): code for code in codes}
    if code_key(name) in by_key:
        return by_key[code_key(name)]
    spoken = _spoken(name)
    found = sorted((c for c in by_key.values() if _spoken(c) in spoken), key=len, reverse=True)
    # In `P01_ratings`, 01 is part of another code and not stimulus 1.
    separate = {code_key(part) for part in name.replace("-", " ").replace("_", " ").split()}
    found = [code for code in found if not code.isdigit() or code_key(code) in separate]
    if not found:
        return None
    widest, *others = map(_spoken, found)
    return found[0] if all(other in widest and other != widest for other in others) else None


def _spoken(name: str) -> str:
    """Its words. A sign that ends one is a word too, so that CS+ is not CS-."""
    signed = _SIGN.sub(lambda sign: " plus " if sign[0] == "+" else " minus ", name.casefold())
    return f" {' '.join(word.lstrip('0') or '0' for word in words(signed))} "


def check_codes(source: str, *codes: str) -> None:
    for code in codes:
        if len(code) > CODE_LENGTH:
            raise InputError(
                f"{source}: “{code[:40]}…” is over {CODE_LENGTH} characters. Shorten it."
            )
