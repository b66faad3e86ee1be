import json
import re
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.urls import reverse

from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from studies.access.studies import create_study
from studies.recordings.models import Annotation, Channel, Edit
from studies.runs.consent import lost_consent
from studies.runs.inputs import stale_reasons
from studies.runs.series import compare_runs
from studies.runs.start_run import remove_run, start_application, start_run
from tests import examples
from tests.cast import work

NEW = "/s/films/runs/new/?method=features"
FORM = {
    "target": "valence",
    "protocol": "unseen-people",
    "set-window_s": 2,
    "set-features": "statistics",
}


@pytest.fixture
def study(cast):
    return examples.populate(cast.study, channels=("eda", "temperature"))


def test_a_form_sent_twice_makes_one_run_whose_page_gives_the_verdict(cast, study):
    first, second = (cast.editor.post(NEW, FORM) for _ in range(2))
    assert first.url == second.url
    assert "Waiting for a worker" in cast.viewer.get(first.url).text
    work()
    run = study.runs.get()
    page = cast.viewer.get(first.url).text
    assert run.summary.windows == 4 * 3 * 10
    assert f"RMSE is {run.summary.headline_score:.3f}" in page
    assert run.versions["numpy"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set-window_s": 500}, "No trial holds a window of 500 s"),
        ({"set-groups": 1}, "One group leaves nobody to train on"),
        ({"target": "dominance"}, "has no dominance ratings"),
        ({"set-stimuli": "from-another-study"}, "Select a valid choice"),
        ({"varied": "window_s", "values": "2, long"}, "(window_s) is &#x27;long&#x27;"),
    ],
)
def test_a_refused_form_says_why_keeps_what_was_typed_and_queues_nothing(
    cast, study, change, message
):
    page = cast.editor.post(NEW, FORM | {"set-seed": 4321} | change).text
    assert message in page
    assert 'value="4321"' in page
    assert not study.jobs.exists()
    assert not study.series.exists()


def test_the_form_says_what_the_study_lacks(cast):
    assert "no stimulus trials" in cast.editor.get(NEW).text
    examples.populate(cast.study)
    assert "needs one of these signals: ECG, Pulse" in cast.editor.get(NEW).text


def test_a_change_to_the_form_updates_the_estimate_and_starts_nothing(cast, study):
    page = cast.editor.post(NEW, FORM | {"set-window_s": 10}, headers={"HX-Request": "true"}).text
    assert "24 windows from 4 participants" in page
    assert not study.runs.exists()


def test_a_clone_starts_from_the_runs_settings(cast, study):
    run = examples.finished_run(study, "arousal-2", window_s=4)
    form = cast.editor.get(f"/s/films/runs/new/?clone={run.pk}").context["form"]
    assert (form["target"].value(), form.settings["window_s"].value()) == ("arousal-2", 4)


def test_a_sweep_and_a_comparison_show_each_run(cast, study):
    sweep = cast.editor.post(NEW, FORM | {"varied": "channels", "values": "eda, eda+temperature"})
    work()
    channels = [run.summary.channels for run in study.runs.order_by("number")]
    assert channels == [["eda"], ["eda", "temperature"]]
    assert "eda,temperature" in cast.viewer.get(sweep.url).text
    ticked = {"run": [run.pk for run in study.runs.all()]}
    tables = cast.viewer.get("/s/films/runs/compare/", ticked).text
    assert all(f'<td class="nowrap">Run {number}</td>' in tables for number in (1, 2))


def test_selection_is_a_job_of_its_own(cast, study):
    response = cast.editor.post(NEW, FORM | {"select": ""})
    work()
    assert "Chosen features" in cast.viewer.get(response.url).text


def test_only_changes_to_what_a_run_read_make_it_stale(cast, study):
    run = examples.finished_run(study, channels=["eda"])
    person = study.participants.first()
    channels = Channel.objects.filter(recording__visit__participant=person)

    channels.filter(kind="temperature").update(excluded_reason="Loose")
    Annotation.objects.filter(dimension="arousal").delete()
    assert stale_reasons(study, [run]) == {}

    edit = Edit.objects.create(
        channel=channels.get(kind="eda"), action="artefact", from_s=1, to_s=2
    )
    assert stale_reasons(study, [run]) == {run: [f"Skin conductance changed: {person}."]}
    assert "Stale" in cast.viewer.get("/s/films/runs/staleness/", {"run": run.pk}).text
    edit.delete()
    assert stale_reasons(study, [run]) == {}

    study.participants.filter(pk=person.pk).update(consent="pending")
    assert stale_reasons(study, [run]) == {run: [f"Left out since: {person}."]}
    cast.editor.post(reverse("results:run_again", args=["films", run.pk]))
    work()
    assert study.runs.first().summary.participants == 3


def test_dates_that_reorder_visits_make_a_run_stale(study):
    person = study.participants.first()
    first, second = person.visits.get(), person.visits.create(name="z")
    first.trials.filter(pk=first.trials.filter(role="stimulus").last().pk).update(visit=second)
    run = examples.finished_run(study)

    for visit, day in ((first, 2), (second, 3)):
        visit.started_at = datetime(2026, 5, day, tzinfo=UTC)
        visit.save()
    assert stale_reasons(study, [run]) == {}
    second.started_at = datetime(2026, 5, 1, tzinfo=UTC)
    second.save()
    assert stale_reasons(study, [run]) == {run: [f"Order of visits changed: {person}."]}


def test_a_model_predicts_unrated_people_only_where_the_user_may_edit(cast, study):
    address = reverse("results:apply", args=["films", examples.finished_run(study).pk])
    assert "trained on everyone" in cast.editor.post(address, {"study": study.pk}).text

    lacking = examples.populate(create_study(cast.owner.user, "Lacking"))
    assert "lack temperature" in cast.owner.post(address, {"study": lacking.pk}).text

    unrated = create_study(cast.owner.user, "Unrated")
    examples.populate(unrated, channels=("eda", "temperature"), participants=1, seed=5)
    Annotation.objects.of(unrated).delete()
    assert "Select a valid choice" in cast.editor.post(address, {"study": unrated.pk}).text
    cast.owner.post(address, {"study": unrated.pk})
    work()
    lanes = reverse("results:trial_lanes", args=["unrated", examples.trial(unrated).pk])
    [predicted] = [t for t in cast.owner.get(lanes).json()["data"] if t["name"] == "Predicted"]
    assert predicted["x"] == [0, *range(1, 20, 2), 20]


def test_removing_a_run_removes_its_files(cast, study):
    before = study.files.count()
    cast.editor.post(reverse("results:remove_run", args=["films", examples.finished_run(study).pk]))
    assert (study.runs.count(), study.files.count()) == (0, before)


def test_one_click_queues_corrnets_experiment_once(cast, study):
    first, second = (cast.editor.post("/s/films/runs/experiment/") for _ in range(2))
    assert first.url == second.url
    assert set(study.runs.values_list("method", flat=True)) == {"corrnet", "deep", "features"}
    cast.editor.post(f"{first.url}cancel/")
    assert set(study.jobs.values_list("state", flat=True)) == {"cancelled"}


def test_users_text_stays_text_in_charts(cast, study):
    study.participants.filter(pk=study.participants.first().pk).update(code="</script><a href=x>")
    page = cast.viewer.get(examples.finished_run(study).get_absolute_url()).text
    figures = map(json.loads, re.findall(r'type="application/json">(.*?)</script>', page))
    labels = [x for figure in figures for trace in figure["data"] for x in trace["x"]]
    assert "&lt;/script&gt;&lt;a href=x&gt;" in labels


def test_the_command_prints_the_documented_keys(study):
    printed = json.loads(
        call_command("run", "films", "--method=features", "--target=condition", "--json")
    )
    assert (printed["windows"], printed["participants"]) == (120, 4)
    assert list(printed["scores"]) == ["model", "constant", "clip", "clip_time", "timing"]
    assert printed["scores"]["clip"] is None
    assert printed["notes"]["clip"]


def test_running_again_takes_the_same_people_under_their_new_codes(cast, study):
    first, second, third, fourth = study.participants.all()
    run = examples.finished_run(study, participants=[first.code, second.code, third.code])
    study.participants.filter(pk=first.pk).update(code="Q1")
    study.participants.filter(pk=fourth.pk).update(code=first.code)
    cast.editor.post(reverse("results:run_again", args=["films", run.pk]))
    assert set(study.runs.first().settings["participants"]) == {"Q1", second.code, third.code}


def test_classes_follow_people_whom_their_run_knew_by_other_codes(study):
    def scores():
        spec = RunSpec("dynamic-field", "arousal", "", {"longest_time_constant_s": 10})
        start_run(study, None, spec, source=study.runs.get(number=1))
        return [person.scores for person in work()[0].run.summary.per_participant]

    examples.finished_run(study, "condition")
    before = scores()
    for old, new in (("P01", "P00"), ("P02", "P01")):
        study.participants.filter(code=old).update(code=new)
    assert scores() == before


def test_a_form_may_tick_more_than_a_thousand_boxes(cast, study):
    ticked = list(study.participants.values_list("code", flat=True)) * 500
    assert cast.editor.post(NEW, FORM | {"set-participants": ticked}).status_code == 302


def test_a_clone_takes_the_same_people_under_their_new_codes(cast, study):
    first, *others, last = study.participants.all()
    run = examples.finished_run(study, participants=[person.code for person in (first, *others)])
    study.participants.filter(pk=first.pk).update(code="Q1")
    study.participants.filter(pk=last.pk).update(code=first.code)
    form = cast.editor.get(f"{NEW}&clone={run.pk}").context["form"]
    assert set(form.settings["participants"].value()) == {"Q1", *(person.code for person in others)}


def test_runs_are_compared_by_person_after_two_people_swap_codes(study):
    before = examples.finished_run(study)
    first, second, *_ = study.participants.all()
    for person, code in (first, "spare"), (second, first.code), (first, second.code):
        study.participants.filter(pk=person.pk).update(code=code)
    *_, people = compare_runs([before, examples.finished_run(study)])[0].blocks
    assert people.series[0].x == people.series[1].x
    assert people.series[0].y == pytest.approx(people.series[1].y)


def test_a_removed_run_does_not_pass_on_its_number(study):
    remove_run(start_run(study, None, RunSpec("features")), None)
    assert start_run(study, None, RunSpec("features")).number == 2


def test_lost_consent_reaches_runs_that_took_a_model_or_classes(cast, study):
    source = examples.finished_run(study, "condition")
    other = examples.populate(create_study(None, "Other"), channels=("eda", "temperature"))
    applied = start_application(source, other, None)
    work()
    waiting = start_application(source, other, None)
    assert not lost_consent(applied)
    study.participants.filter(code="P01").update(consent="pending")
    assert lost_consent(applied)
    work()
    assert "taken back consent" in other.jobs.get(run=waiting).message
    with pytest.raises(InputError, match="taken back consent"):
        start_run(study, None, RunSpec("dynamic-field", "arousal"), source=source)


def test_a_model_goes_nowhere_once_someone_in_it_takes_back_consent(cast, study):
    run = examples.finished_run(study)
    study.participants.filter(code="P01").update(consent="pending")
    download, apply = (
        reverse(f"results:{to}", args=["films", run.pk]) for to in ("model", "apply")
    )
    assert "taken back consent" in cast.editor.get(download, follow=True).text
    assert "taken back consent" in cast.editor.post(apply, {"study": study.pk, "everyone": 1}).text
