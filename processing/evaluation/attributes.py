"""A participant attribute as classes to predict."""

from collections import Counter
from collections.abc import Mapping
from math import isfinite
from statistics import median_high

_MOST_CODED_GROUPS = 4  # more distinct numbers are a measurement, such as age


def attribute_classes(attributes: Mapping[str, Mapping[str, str]], name: str) -> dict[str, str]:
    """By participant. Whoever has no value, or is alone in theirs, is left out."""
    texts = {p: text for p, own in attributes.items() if (text := str(own.get(name, "")).strip())}
    numbers = {p: number for p, text in texts.items() if (number := _number(text)) is not None}
    if len(set(numbers.values())) > _MOST_CODED_GROUPS and 2 * len(numbers) > len(texts):
        cut = median_high(numbers.values())
        if cut == min(numbers.values()):
            cut = min(number for number in numbers.values() if number > cut)
        classes = {
            p: f"{cut:g} or more" if n >= cut else f"under {cut:g}" for p, n in numbers.items()
        }
    else:
        spelling = {text.casefold(): text for text in sorted(texts.values())}
        classes = {person: spelling[text.casefold()] for person, text in texts.items()}
    sizes = Counter(classes.values())
    return {person: label for person, label in classes.items() if sizes[label] > 1}


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if isfinite(number) else None
