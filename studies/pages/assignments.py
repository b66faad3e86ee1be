"""Settings as commands take them."""

from argparse import ArgumentParser
from collections.abc import Iterable

from django.core.management.base import CommandError


def add_assignments(parser: ArgumentParser, examples: str) -> None:
    about = f"a setting, such as {examples}; may be repeated"
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help=about)


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise CommandError(f"--set takes NAME=VALUE, not “{assignment}”.")
        values[name.strip()] = value.strip()
    return values
