from datetime import UTC, datetime

from django.urls import reverse

from studies.catalog.models import Trial, Visit
from studies.recordings.design import condition_confounds
from tests import examples

WARNING = "The condition goes with the order of trials"


def test_coverage_warns_once_the_order_is_shared(cast):
    study = examples.populate(cast.study, participants=6, clips=4)
    address = reverse("visits:coverage", args=[study.slug])
    assert WARNING not in cast.viewer.get(address).text
    for trial in Trial.objects.of(study):
        trial.condition = (
            "early" if trial.onset_s < trial.visit.trials.last().onset_s / 2 else "late"
        )
        trial.save()
    assert WARNING in cast.viewer.get(address).text


def test_visits_named_for_their_conditions_are_put_in_order_by_date(cast):
    study = cast.study
    stimulus = study.stimuli.create(code="film")
    for number in range(12):
        person = study.participants.create(code=f"P{number}")
        for day, name in enumerate(["control", "stress"][:: 1 if number % 2 else -1], 1):
            visit = person.visits.create(name=name, started_at=datetime(2024, 3, day, tzinfo=UTC))
            visit.trials.create(stimulus=stimulus, onset_s=10, duration_s=60, condition=name)
    assert condition_confounds(study) == []
    Visit.objects.update(started_at=None)
    assert len(condition_confounds(study)) == 1
