"""A participant attribute as text, as numbers, and as classes to predict."""

from collections import Counter
from collections.abc import Mapping
from math import isfinite
from statistics import median

_MOST_CODED_GROUPS = 4  # more distinct numbers are a measurement, such as age
_MISSING = {"", "na", "n/a", "nan", "null"}


def given_values(attribute: Mapping[str, object]) -> dict[str, str]:
    """As text, of those who have one."""
    texts = {person: str(value).strip() for person, value in attribute.items() if value is not None}
    return {person: text for person, text in texts.items() if text.casefold() not in _MISSING}


def mostly_numbers(texts: Mapping[str, str]) -> dict[str, float]:
    """Without a stray word such as "unknown". Empty unless most are numbers."""
    found = {who: value for who, text in texts.items() if (value := number(text)) is not None}
    return found if 2 * len(found) > len(texts) else {}


def median_split(numbers: Mapping[str, float]) -> dict[str, str]:
    """Of at least two different numbers. Neither half is empty."""
    values = sorted(set(numbers.values()))
    cut = min(median(numbers.values()), values[-2])
    return {
        person: f"{cut:g} or less" if number <= cut else f"over {cut:g}"
        for person, number in numbers.items()
    }


def attribute_classes(attributes: Mapping[str, Mapping[str, str]], name: str) -> dict[str, str]:
    """By participant. Whoever has no value, or is alone in theirs, is left out."""
    texts = given_values({person: own.get(name) for person, own in attributes.items()})
    numbers = mostly_numbers(texts)
    if len(set(numbers.values())) > _MOST_CODED_GROUPS:
        classes = median_split(numbers)
    else:
        spelling = {text.casefold(): text for text in sorted(texts.values())}
        classes = {person: spelling[text.casefold()] for person, text in texts.items()}
    sizes = Counter(classes.values())
    return {person: label for person, label in classes.items() if sizes[label] > 1}


def number(text: str) -> float | None:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if isfinite(value) else None
