"""Codes of participants, visits and stimuli: which spellings are the same, and how long."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from processing.errors import InputError
from processing.names import code_key

CODE_LENGTH = 100
_MOST_WORDS = 16  # of a code within a longer name
_SIGN = r"(?:\++|[-−](?![^\W_]))?"  # is part of the word that it ends, so that CS+ is not CS-
_WORD = re.compile(rf"(?:[^\W_]|(?<=\d)\.(?=\d))+{_SIGN}")
_RUN = re.compile(rf"(?:[^\W\d_]+|\d+){_SIGN}")


class KnownCodes:
    """Found again however they are spelt: P01, p1 or P_01."""

    def __init__(self, codes: Iterable[str]) -> None:
        self._known = dict.fromkeys(codes)
        self._by_key = {code_key(code): code for code in reversed(self._known) if code}

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return {words_key(code): code for code in reversed(self._by_key.values())}

    def __contains__(self, code: str) -> bool:
        return code_key(code) in self._by_key

    def learn(self, code: str) -> str:
        """Its known spelling, which is this one if it is new."""
        if not code or code in self._known:
            return code
        if (key := code_key(code)) not in self._by_key:
            self._by_key[key] = code
            self._by_words.setdefault(words_key(code), code)
        return self._by_key[key]

    def within(self, name: str, but: str = "", run_together: bool = False) -> str:
        """The one code that a name is, or has as whole words; else empty.

        With `run_together`, a word also ends where letters and digits meet, as in `P01storm`.
        """
        own = code_key(but)
        if (whole := code_key(name)) != own and whole in self._by_key:
            return self._by_key[whole]
        hits = dict(self._spans(name, _WORD))
        if run_together:
            # In `P01_ratings`, 01 is part of another code and not stimulus 1.
            hits |= {at: code for at, code in self._spans(name, _RUN) if not code.isdigit()}
        widest, reached = set(), 0
        for start, end in sorted(hits, key=lambda span: (span[0], -span[1])):
            if end > reached and code_key(hits[start, end]) != own:
                widest.add(hits[start, end])
                reached = end
        return widest.pop() if len(widest) == 1 else ""

    def _spans(self, name: str, word: re.Pattern[str]) -> Iterator[tuple[tuple[int, int], str]]:
        found = list(word.finditer(name := unicodedata.normalize("NFKC", name)))
        for number, first in enumerate(found):
            for last in found[number : number + _MOST_WORDS]:
                if code := self._by_words.get(words_key(name[first.start() : last.end()])):
                    yield (first.start(), last.end()), code


def words_key(text: str) -> str:
    """As `code_key`, whatever marks stand between the words."""
    return code_key("-".join(_WORD.findall(unicodedata.normalize("NFKC", text))).replace("−", "-"))


def check_codes(source: str, *codes: str) -> None:
    for code in codes:
        if len(code) > CODE_LENGTH:
            raise InputError(
                f"{source}: “{code[:40]}…” is over {CODE_LENGTH} characters. Shorten it."
            )
