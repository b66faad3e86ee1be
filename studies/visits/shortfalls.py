"""What one cell of the coverage grid lacks, why, and where that is mended."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.urls import reverse

from studies.access.models import Study
from studies.catalog.models import Trial
from studies.visits.clocks import doubt_about
from studies.visits.coverage import CoverageCell


@dataclass(frozen=True)
class Shortfall:
    name: str
    share: float
    cause: str
    remedy: str
    url: str


def shortfalls(study: Study, cell: CoverageCell) -> list[tuple[Trial, list[Shortfall]]]:
    """For each showing."""
    signals = {row.id: shares for row, shares in cell.signals.showings}
    ratings = {row.id: shares for row, shares in cell.ratings.showings}
    trials = Trial.objects.filter(pk__in=signals).select_related("visit__participant__study")
    return [
        (
            trial,
            [
                *_signals(study, trial, signals[trial.pk]),
                *_ratings(study, trial, ratings[trial.pk]),
            ],
        )
        for trial in trials.prefetch_related("visit__trials", "visit__recordings__channels")
    ]


def _signals(study: Study, trial: Trial, shares: Mapping[str, float]) -> Iterator[Shortfall]:
    channels = [one for row in trial.visit.recordings.all() for one in row.channels.all()]
    for name, share in shares.items():
        if share == 1:
            continue
        of_kind = [one for one in channels if one.get_kind_display() == name]
        if not of_kind:
            adding = reverse("uploads:upload", args=[study.slug])
            yield Shortfall(name, share, "No file of this visit has it.", "Add data", adding)
        elif not (usable := [one for one in of_kind if not one.excluded_reason]):
            cause = f"It was excluded: {of_kind[0].excluded_reason}"
            review = reverse("quality:visit", args=[study.slug, trial.visit_id])
            yield Shortfall(name, share, cause, "Review the signal", review)
        elif not trial.timed:
            cause = "The trial has no times, so it meets no signal."
            finding = reverse("visits:find_trials", args=[study.slug, trial.visit_id])
            yield Shortfall(name, share, cause, "Make trials from events", finding)
        else:
            nearest = min(
                usable, key=lambda one: abs(sum(one.span_s) - trial.start_s - trial.end_s)
            )
            recording, (start_s, end_s) = nearest.recording, nearest.span_s
            cause = f"{recording} runs from {start_s:,.1f} s to {end_s:,.1f} s. "
            aligning = reverse("visits:align", args=[study.slug, recording.pk])
            cause += doubt_about(recording, trial.visit)
            yield Shortfall(name, share, cause.strip(), "Check its alignment", aligning)


def _ratings(study: Study, trial: Trial, shares: Mapping[str, float]) -> Iterator[Shortfall]:
    files = list(trial.visit.kept_ratings.defer("samples"))
    rated = {row.dimension: row for row in trial.annotations.defer("trace")}
    for name, share in shares.items():
        if share == 1:
            continue
        own = [kept for kept in files if name in {trace["dimension"] for trace in kept.traces}]
        if row := rated.get(name):
            cause = f"It runs from {row.first_s:.1f} s to {row.last_s:.1f} s of the trial."
        elif own:
            notes = " ".join(note for kept in own for note in kept.notes)
            cause = notes or f"{', '.join(map(str, own))} has no rating for this trial."
        else:
            cause = "No rating file of this visit has it."
        if own:
            visit = reverse("visits:visit", args=[study.slug, trial.visit_id])
            yield Shortfall(name, share, cause, "Check the rating files", f"{visit}#ratings")
        else:
            typing = reverse("visits:edit_trial", args=[study.slug, trial.pk])
            yield Shortfall(name, share, cause, "Type in a rating", typing)
