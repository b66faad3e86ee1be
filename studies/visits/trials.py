"""Adding, changing and removing a visit's trials. Its ratings follow."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from processing import study as plain
from processing.errors import InputError
from processing.study import OVERLAP_ALLOWED_S
from studies.access.models import User
from studies.catalog.codes import Codes
from studies.catalog.models import Trial, Visit
from studies.catalog.register import Register
from studies.recordings.models import Recording
from studies.recordings.saving import save_ratings, save_trials
from studies.visits.clocks import move_zero
from studies.visits.models import Timebase
from studies.visits.ratings import record, recutting
from studies.visits.ties import VisitTies, tie_trials


def merge_trials(
    visit: Visit,
    trials: Sequence[plain.Trial],
    started_at: datetime | None = None,
    replacing: bool = False,
    on: Recording | Timebase | None = None,
) -> list[Trial]:
    """A trial that overlaps a showing of the same stimulus corrects it; any other is added.

    `started_at` is when the trials' own clock reads zero, and `on` the clock that they follow
    from now on: by default dates if they have them, and otherwise the visit's. With `replacing`,
    showings are paired in their order wherever they lie, and the trials left over are removed.
    """
    stimuli = Codes.of(visit.participant.study.stimuli)
    with recutting(visit):
        visit.refresh_from_db(fields=["started_at"])
        if started_at and not (visit.started_at and visit.trials.exists()):
            move_zero(visit, started_at)
        old, zero = plain.showings(visit.trials.select_related("stimulus")), visit.started_at
        shift_s = (started_at - zero).total_seconds() if started_at and zero else 0.0
        new, corrected = [], []
        for trial in trials:
            code = stimuli.learn(trial.stimulus)
            trial = replace(trial, stimulus=code, onset_s=trial.onset_s + shift_s)
            same = (parts for parts in old if parts[0].stimulus.code == code)
            if parts := next((parts for parts in same if replacing or _meet(parts, trial)), None):
                old.remove(parts)
                _correct(parts, trial)
                corrected += parts
            else:
                new.append(trial)
        if replacing:
            Trial.objects.filter(pk__in=[row.pk for parts in old for row in parts]).delete()
        rows = [*corrected, *save_trials(visit, new)]
        if isinstance(on, Recording):
            tie_trials(rows, on.pk, on.offset_s)
        else:
            tie_trials(rows, on or (Timebase.DATES if started_at else Timebase.VISIT), shift_s)
        refuse_overlap(visit)
    return rows


def _meet(parts: list[Trial], trial: plain.Trial) -> bool:
    start_s, end_s = parts[0].start_s, parts[-1].end_s
    shared_s = min(end_s, trial.end_s) - max(start_s, trial.start_s)
    return shared_s > min(OVERLAP_ALLOWED_S, (end_s - start_s) / 2, trial.duration_s / 2)


def _correct(parts: list[Trial], trial: plain.Trial) -> None:
    """What the new trial leaves open stays as it was, and so do the breaks in a showing."""
    first_onset_s = parts[0].onset_s
    for row in parts:
        row.onset_s = trial.onset_s + (row.onset_s - first_onset_s)
        if not parts[-1].resumed_s:
            row.duration_s = trial.duration_s
        row.condition, row.emotion = trial.condition or row.condition, trial.emotion or row.emotion
        if trial.role is not plain.TrialRole.STIMULUS:
            row.role = trial.role
        row.save()
    save_ratings((row, rating) for row in parts for rating in trial.ratings)


def refuse_overlap(visit: Visit) -> None:
    for earlier, later in pairwise(Trial.objects.filter(visit=visit).select_related("stimulus")):
        shared_s = earlier.end_s - later.start_s
        if shared_s > OVERLAP_ALLOWED_S or earlier.onset_s == later.onset_s:
            raise InputError(
                f"{visit}: {later} would overlap {earlier} by {shared_s:g} s. Correct the times, "
                "or remove the old trial first."
            )


def _refuse_stray(trial: Trial) -> None:
    known_s = [
        0,
        *trial.visit.trials.values_list("onset_s", flat=True),
        *trial.visit.recordings.values_list("offset_s", flat=True),
    ]
    if (apart_s := min(abs(trial.onset_s - time_s) for time_s in known_s)) > plain.LONGEST_BREAK_S:
        raise InputError(
            f"That onset is {apart_s / 86_400:,.0f} days from the rest of the visit. Give it in "
            "seconds on the visit's clock, not as a date or a Unix time."
        )


def save_trial(trial: Trial, stimulus: str, user: User) -> None:
    """A stimulus that the study does not have yet is made."""
    visit = trial.visit
    with recutting(visit):
        trial.stimulus = Register(visit.participant.study).stimulus(stimulus)
        _refuse_stray(trial)
        others = None if trial.pk else VisitTies(visit).of_trials
        trial.save()
        if others:
            tie_trials([trial], others.anchor, others.zero_s)
        refuse_overlap(visit)
        record(visit, user, "Saved a trial", str(trial))


def remove_trial(trial: Trial, user: User) -> None:
    with recutting(trial.visit):
        record(trial.visit, user, "Removed a trial", str(trial))
        trial.delete()
