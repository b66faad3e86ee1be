"""A run's results rest on everyone that it read, so none are shown without their consent."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from processing.errors import InputError
from studies.catalog.models import Participant
from studies.runs.models import Run, RunInput


class ConsentLost(InputError):
    pass


def with_derived(run_ids: Iterable[int]) -> set[int]:
    """These runs and all, in any study, that took a model or classes from one of them."""
    found = newest = set(run_ids)
    while newest:
        newest = set(Run.objects.filter(source__in=newest).values_list("pk", flat=True)) - found
        found = found | newest
    return found


def withheld_runs() -> set[int]:
    pending = Participant.objects.filter(consent=Participant.Consent.PENDING)
    return with_derived(
        RunInput.objects.filter(participant__in=pending).values_list("run", flat=True)
    )


def for_listing(runs: QuerySet[Run]) -> QuerySet[Run]:
    """Without their summaries, and without the score of any that is withheld."""
    withheld = {"is_withheld": Q(pk__in=withheld_runs())}
    return runs.annotate(**withheld).defer("summary_data")


def lost_consent(run: Run) -> bool:
    return run.pk in withheld_runs()


def require_consent(*runs: Run) -> None:
    withheld = withheld_runs()
    if run := next((run for run in runs if run.pk in withheld), None):
        raise ConsentLost(
            f"Run {run.number} rests on a participant who has since taken back consent, so its "
            "results and model are withheld. Run it again, which leaves them out."
        )
