"""Small turns of English that results and methods texts share."""

from collections.abc import Iterable


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def lowered(label: str) -> str:
    """For the middle of a sentence. An abbreviation keeps its capitals."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]
