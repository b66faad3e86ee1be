"""Splitting people by an attribute."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

MOST_GROUPS = 6
_MISSING = {"", "na", "n/a", "nan", "null"}


def split(attribute: Mapping[str, object]) -> dict[str, str]:
    """Each person's group, from their value. Those without one are in none.

    Many different numbers are cut at their median; of many words, the rarest become "Other".
    """
    texts = {person: str(value).strip() for person, value in attribute.items() if value is not None}
    texts = {person: text for person, text in texts.items() if text.casefold() not in _MISSING}
    counts = Counter(text.casefold() for text in texts.values())
    few = len(counts) <= MOST_GROUPS and len(texts) >= 2 * len(counts)
    if not few and len(counts) > 2 and (numbers := _numbers(texts)):
        values = np.array(list(numbers.values()))
        cut = min(float(np.median(values)), values[values < values.max()].max(initial=values.min()))
        return {
            person: f"{cut:g} or less" if number <= cut else f"over {cut:g}"
            for person, number in numbers.items()
        }
    spelling = {text.casefold(): text for text in reversed(texts.values())}
    kept = dict(counts.most_common(MOST_GROUPS - (len(counts) > MOST_GROUPS)))
    return {
        person: spelling[text.casefold()] if text.casefold() in kept else "Other"
        for person, text in texts.items()
    }


def _numbers(texts: Mapping[str, str]) -> dict[str, float] | None:
    try:
        return {person: float(text.replace(",", ".")) for person, text in texts.items()}
    except ValueError:
        return None
