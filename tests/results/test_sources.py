"""A run knows what it read, and what it was built on."""

import pytest
from django.urls import reverse

from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from studies.catalog.models import Trial
from studies.jobs import lifecycle
from studies.recordings.checksums import study_checksums
from studies.recordings.models import Channel
from studies.runs.inputs import stale_reasons
from studies.runs.models import Run
from studies.runs.series import compare_runs
from studies.runs.start_run import start_again, start_application, start_run
from tests import examples
from tests.cast import work

NEW = "/s/films/runs/new/?method=features"
FORM = {"target": "valence", "protocol": "unseen-people", "set-features": "statistics"}


@pytest.fixture
def study(cast):
    return examples.populate(cast.study, channels=("eda", "temperature"))


def codes(study):
    return list(study.participants.values_list("code", flat=True))


def done(run):
    work()
    run = Run.objects.get(pk=run.pk)
    assert run.job.state == "done", run.job.message
    return run


def reasons(run):
    return stale_reasons(run.study, [run]).get(run, [])


def exclude(study, *people):
    study.participants.filter(code__in=people).update(excluded_reason="Asleep")


def test_other_clips_and_new_codes_do_not_make_a_run_stale(study):
    shown = Trial.objects.filter(role="stimulus", visit__participant=study.participants.first())
    other, *chosen = shown.values_list("stimulus__code", flat=True)
    run, released = (examples.finished_run(study, stimuli=chosen, seed=n) for n in (0, 1))
    for person, whole in study_checksums(study).items():  # as version 1 stored them
        released.inputs.filter(participant=person).update(checksums=whole)
    study.participants.filter(code=codes(study)[0]).update(code="2")
    assert reasons(run) == reasons(released) == []

    theirs = Trial.objects.filter(visit__participant__code="2")
    theirs.filter(stimulus__code=other).update(excluded_reason="Sneezed")
    assert reasons(run) == []
    again = done(start_again(run, None))
    assert again.summary.headline_score == pytest.approx(run.summary.headline_score)
    assert again.summary.scores["timing"] == pytest.approx(run.summary.scores["timing"])
    assert again.summary.controls.share == pytest.approx(run.summary.controls.share)
    theirs.filter(stimulus__code=other).update(duration_s=3)
    assert reasons(run) == ["Schedule changed: participant 2."]
    theirs.filter(stimulus__code=chosen[0]).update(excluded_reason="Sneezed")
    assert reasons(run) == reasons(released) == ["Trials changed: participant 2."]


def test_another_channel_of_the_same_kind_does_not_make_a_run_stale(study):
    for kind, name in (("eda", "Zygo"), ("temperature", "Corr")):
        Channel.objects.filter(kind=kind).update(kind="other", name=name)
    run = examples.finished_run(study, channels=["other:zygo"])
    Channel.objects.filter(name="Corr").update(excluded_reason="Loose")
    assert reasons(run) == []
    Channel.objects.filter(name="Zygo").update(excluded_reason="Loose")
    assert len(reasons(run)) == 1


def test_an_applied_model_names_its_source_and_turns_stale_with_it(cast, study):
    *trained, new = codes(study)
    source = examples.finished_run(study, participants=trained)
    applied = done(start_application(source, study, None, [new]))
    page = cast.viewer.get(reverse("results:run_details", args=["films", applied.pk]))
    assert "The model is from run 1" in page.text
    assert list(page.context["settings"]) == ["Channels", "Participants"]

    exclude(study, trained[0])
    assert reasons(applied) == ["The model is from run 1, which is stale. Run that again first."]
    repeat = done(start_again(source, None))
    again = done(start_again(applied, None))
    assert (again.source, reasons(again)) == (repeat, [])


def test_a_field_fed_by_a_classifier_is_applied_through_that_classifiers_model(study):
    *trained, new = codes(study)
    shared = {"participants": trained, "groups": 2}
    classifier = examples.finished_run(study, "arousal-2", **shared)
    settings = shared | {"quality": "classifier", "keep_model": True}
    spec = RunSpec("dynamic-field", "arousal", "", settings)
    field = done(start_run(study, None, spec, source=classifier))
    assert done(start_application(field, study, None, [new])).brief["participants"] == 1

    Channel.objects.filter(kind="temperature").update(excluded_reason="Loose")
    assert reasons(field) == ["The classes are from run 1, which is stale. Run that again first."]
    field.source.model = None
    with pytest.raises(InputError, match="Run the classifier with"):
        start_application(field, study, None, [new])


def test_repeating_a_run_leaves_out_those_excluded_but_never_takes_others(cast, study):
    first, *rest = chosen = codes(study)[:3]
    run = examples.finished_run(study, participants=chosen)
    stopped = start_run(study, None, RunSpec("features", settings={"participants": chosen}))
    lifecycle.cancel(stopped.job)
    study.participants.filter(code=first).update(consent="pending")
    lifecycle.retry(stopped.job)
    for repeat in (stopped, start_again(run, None)):
        assert done(repeat).settings["participants"] == rest

    clone = f"/s/films/runs/new/?clone={run.pk}"
    assert cast.editor.get(clone).context["plan"].outline.participants == rest
    exclude(study, *rest)
    with pytest.raises(InputError, match="Everyone that this run chose"):
        start_again(run, None)
    boxes = cast.editor.get(clone).context["form"].settings["participants"]
    ticked = [box.data["value"] for box in boxes if box.data["selected"]]
    refused = cast.editor.post(clone, FORM | {"set-participants": ticked})
    assert f"no participant “{first}”" in refused.text


def test_a_sweep_takes_the_forms_labels_and_needs_its_setting(cast, study):
    values = {"values": "nothing, The baseline period,trial"}
    assert "Choose the setting" in cast.editor.post(NEW, FORM | values).text
    cast.editor.post(NEW, FORM | values | {"varied": "normalise"})
    assert [run.settings["normalise"] for run in study.runs.all()] == ["trial", "baseline", "none"]
    cast.editor.post(
        NEW, FORM | {"varied": "channels", "values": "eda, Skin conductance + temperature"}
    )
    assert [run.settings["channels"] for run in study.runs.all()[:2]] == [
        ["eda", "temperature"],
        ["eda"],
    ]


def test_compare_says_whom_a_gain_is_over(study):
    whole = examples.finished_run(study)
    fewer = examples.finished_run(study, window_s=3, participants=codes(study)[:3])
    table = next(b for b in compare_runs([whole, fewer])[0].blocks if "against" in b.title)
    assert "The gain of Run 2 is over the 3 people" in table.note


def test_the_trial_page_captions_and_keeps_the_predictions_that_it_shows(cast, study):
    run = examples.finished_run(study, "arousal", "dynamic-field", "as-published", keep_model=False)
    address = reverse("results:trial", args=["films", examples.trial(study).pk])
    published, strict = (cast.viewer.get(address, {"output": key}).text for key in ("0", "0s"))
    assert "as published, so" in published
    assert f"on them ({run.summary.twin.protocol.label.lower()})" in strict
    assert 'name="output" value="0s"' in strict
