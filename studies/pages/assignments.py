"""Settings as commands take them."""

from collections.abc import Iterable

from django.core.management.base import CommandError


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise CommandError(f"--set takes NAME=VALUE, not “{assignment}”.")
        values[name.strip()] = value.strip()
    return values
