from django.urls import reverse

from studies.catalog.models import Trial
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
