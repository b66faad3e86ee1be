"""Making and finding studies."""

from itertools import count
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from processing.errors import InputError
from studies.access import audit
from studies.access.accounts import named_or_first
from studies.access.models import Membership, Role, Study, User


@transaction.atomic
def create_study(owner: User | None, name: str, slug: str = "", **fields: Any) -> Study:
    """Without an owner the study goes to the first account, now or when it is made."""
    while True:
        try:
            with transaction.atomic():
                study = Study.objects.create(name=name, slug=slug or free_slug(name), **fields)
            break
        except IntegrityError:  # another request has just taken the free slug
            if slug:
                raise
    if first_owner := owner or named_or_first(None):
        Membership.objects.create(study=study, user=first_owner, role=Role.OWNER)
    audit.record(study, owner, "Created the study")
    return study


def free_slug(name: str) -> str:
    stem = slugify(name)[:50] or "study"
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in candidates if slug not in taken)


def study_named(slug: str) -> Study:
    """For commands, whose user has the whole lab in their hands."""
    try:
        return Study.objects.get(slug=slug)
    except Study.DoesNotExist:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
        hint = f"This lab has: {known}." if known else "Add one with `valab import_study`."
        raise InputError(f"There is no study “{slug}”. {hint}") from None
