"""Splitting people by an attribute."""

from collections import Counter
from collections.abc import Mapping

from processing.evaluation.attributes import given_values, median_split, mostly_numbers

MOST_GROUPS = 6


def split(attribute: Mapping[str, object], most: int = MOST_GROUPS) -> dict[str, str]:
    """Each person's group, from their value. Those without one are in none.

    Many different numbers are cut at their median; of many words, the rarest become "Other".
    """
    texts = given_values(attribute)
    counts = Counter(text.casefold() for text in texts.values())
    few = len(counts) <= most and len(texts) >= 2 * len(counts)
    numbers = mostly_numbers(texts)
    if not few and len(set(numbers.values())) > 2:
        return median_split(numbers)
    spelling = {text.casefold(): text for text in reversed(texts.values())}
    kept = dict(counts.most_common(most - (len(counts) > most)))
    return {
        person: spelling[text.casefold()] if text.casefold() in kept else "Other"
        for person, text in texts.items()
    }
