"""Splitting people by an attribute."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

MOST_GROUPS = 6
_MISSING = {"", "na", "n/a", "nan", "null"}


def given_values(attribute: Mapping[str, object]) -> dict[str, str]:
    """As text, of those who have one."""
    texts = {person: str(value).strip() for person, value in attribute.items() if value is not None}
    return {person: text for person, text in texts.items() if text.casefold() not in _MISSING}


def number(text: str) -> float | None:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def split(attribute: Mapping[str, object], most: int = MOST_GROUPS) -> dict[str, str]:
    """Each person's group, from their value. Those without one are in none.

    Many different numbers are cut at their median; of many words, the rarest become "Other".
    """
    texts = given_values(attribute)
    counts = Counter(text.casefold() for text in texts.values())
    few = len(counts) <= most and len(texts) >= 2 * len(counts)
    if not few and len(counts) > 2 and (numbers := _numbers(texts)):
        values = np.array(list(numbers.values()))
        cut = min(float(np.median(values)), values[values < values.max()].max(initial=values.min()))
        return {
            person: f"{cut:g} or less" if number <= cut else f"over {cut:g}"
            for person, number in numbers.items()
        }
    spelling = {text.casefold(): text for text in reversed(texts.values())}
    kept = dict(counts.most_common(most - (len(counts) > most)))
    return {
        person: spelling[text.casefold()] if text.casefold() in kept else "Other"
        for person, text in texts.items()
    }


def _numbers(texts: Mapping[str, str]) -> dict[str, float] | None:
    found = {who: value for who, text in texts.items() if (value := number(text)) is not None}
    return found if len(found) == len(texts) else None
