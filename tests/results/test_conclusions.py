"""One conclusion drives every page that speaks of a run."""

import json

from django.urls import reverse

from benchmarks.designs import NULL, REAL
from studies.runs.inputs import stale_reasons
from tests import examples

ORDER = "goes with the order of trials"


def pages(cast, run):
    addresses = run.get_absolute_url(), reverse("results:runs", args=[cast.study.slug])
    return [cast.viewer.get(address).text for address in addresses]


def test_a_confounded_study_is_warned_of_before_and_after_a_run(cast):
    study = examples.populate(cast.study, NULL["Blocks, warm-up"].study(0))
    assert ORDER in cast.owner.get(reverse("results:new_run", args=[study.slug])).text
    run = examples.finished_run(study, "condition")
    page, listing = pages(cast, run)
    assert ORDER in page
    assert all("The design could explain it" in text for text in (page, listing))
    assert '<span class="good">' not in page

    stored = json.loads(run.summary_data)
    del stored["conclusion"], stored["controls"], run.brief["conclusion"]
    run.summary_data = json.dumps(stored)
    run.save()
    assert all("Not yet checked" in text for text in pages(cast, run))


def test_a_run_on_an_attribute_goes_stale_with_it(cast):
    study = examples.populate(cast.study, REAL["Two groups"].study(0))
    for number, person in enumerate(study.participants.all()):
        person.attributes = {"group": "AB"[number % 2], "age": "20"}
        person.save()
    run = examples.finished_run(study, "group")
    assert all("The body adds" in text for text in pages(cast, run))
    person.attributes["age"] = "21"
    person.save()
    assert not stale_reasons(study, [run])
    person.attributes["group"] = "A"
    person.save()
    assert stale_reasons(study, [run]) == {run: ["Participant's group changed: P11."]}
