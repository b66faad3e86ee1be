"""Orders in which each video holds each place, and follows each other video, equally often."""

from collections import Counter
from collections.abc import Iterable


def order_count(videos: int) -> int:
    """An odd number of videos needs the square's mirror image too."""
    return videos * 2 if videos % 2 and videos > 1 else videos


def balanced_order(videos: int, number: int) -> list[int]:
    """Row `number` of a Williams design, whose first row is 0, 1, n-1, 2, n-2..."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(videos)]
    order = [(video + number) % videos for video in first]
    return order if number < videos else order[::-1]


def least_used_order(videos: int, used: Iterable[int | None]) -> int:
    return min(range(order_count(videos)), key=Counter(used).__getitem__)
