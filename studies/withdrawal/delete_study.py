"""Deleting a whole study."""

from django.db import transaction

from studies.access.models import Study
from studies.withdrawal.leftovers import erase_leftovers_on_commit


@transaction.atomic
def delete_study(study: Study) -> None:
    """A running job stops by itself once its row is gone."""
    erase_leftovers_on_commit(study)
    study.delete()
