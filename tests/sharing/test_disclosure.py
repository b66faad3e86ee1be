"""No method's results name or single out a person, unless that was chosen."""

import functools
import json
import re

import pytest
from django.test import Client
from django.utils import timezone

from processing.evaluation.settings import RunSpec
from processing.evaluation.statistics import Estimate, PairedTest
from processing.findings import Chart
from processing.methods import describe
from processing.simulation import simulate_study
from studies.catalog.models import Trial
from studies.recordings.models import Annotation, Recording
from studies.runs.models import Run
from studies.runs.series import start_sweep
from studies.sharing.disclosure import DisclosedRun, DisclosedSeries, Disclosure, smallest_part
from studies.sharing.links import affected_links
from studies.sharing.report.document import report_html
from tests import examples
from tests.api.clients import with_token
from tests.cast import work
from tests.processing.methods.registry import every_method, quick_spec
from tests.sharing.links import CODE, make_link, with_distinctive_codes


@functools.cache
def five_people():
    simulated = simulate_study(5, 8, 30, ("ecg", "ppg", "eda"), baseline_s=20, filler_s=60)
    return with_distinctive_codes(simulated)


def page(link, path=""):
    response = Client().get(link.url + path)
    assert response.status_code == 200
    return response.text


def leave_out(study, count=1):
    for person in study.participants.all()[:count]:
        person.excluded_reason = f"{person.code} fell asleep"
        person.save()


@every_method
def test_no_method_gives_a_guest_or_a_report_anyone(cast, name):
    study = examples.populate(cast.study, five_people())
    spec = quick_spec(name, participants=five_people().participants, keep_model=False)
    protocol = "as-published" if describe(name).paper else ""  # this brings a strict twin too
    further = ["arousal-2"] if name == "context" else []
    run = examples.finished_run(
        study, spec.target, name, protocol, **spec.settings, more_targets=further
    )
    assert run.summary_data, run.job.message
    leave_out(study)  # the reason, and why the run is stale, both name a person

    # Small groups are let in so that every one of the method's findings is put to the test.
    disclosure = Disclosure(small_groups=True)
    link = make_link(study, [run], study.stimuli.all(), with_small_groups=True)
    texts = [page(link), page(link, "runs/1/"), report_html(study, [run], [], disclosure)]
    assert all(CODE not in text and "Stale" in text for text in texts)

    shown = DisclosedRun(run, disclosure)
    assert shown.sections
    for block in (block for each in (*shown.scores, *shown.sections) for block in each.blocks):
        for series in block.series if isinstance(block, Chart) else ():
            assert (series.moments, series.labels) == (None, None), block.title
            assert series.mark not in ("points", "box"), block.title  # these draw observations

    link = make_link(study, [run], with_individuals=True)
    assert all(CODE in page(link, path) for path in ("runs/1/", "runs/1/1/"))


@pytest.fixture
def study(cast):
    return examples.populate(cast.study, with_distinctive_codes(simulate_study(6, 3, 20, ("eda",))))


def test_run_of_four_people_is_withheld_until_small_groups_are_added(cast, study):
    leave_out(study, 2)
    run = examples.finished_run(study)
    score = run.headline.split()[-1]
    strict, lenient = (make_link(study, [run], with_small_groups=on) for on in (False, True))
    for path in ("", "runs/1/"):
        assert "fewer than five" in page(strict, path)
        assert score not in page(strict, path)
        assert score in page(lenient, path)
    refused = cast.viewer.post("/s/films/share/report/", {"runs": run.pk})
    assert "fewer than five" in refused.text
    assert "Content-Disposition" not in refused


def test_class_or_signal_of_few_people_withholds_the_breakdowns(study):
    run = examples.finished_run(study, "valence-2", selection="forward", max_features=2)
    link, summary = make_link(study, [run]), run.summary
    assert smallest_part(summary) == 6
    assert all(title in page(link, "runs/1/") for title in ("Confusion matrix", "Chosen features"))

    few = PairedTest(gain=Estimate(mean=0), p_value=None, participants=2, wins=0, share_won=0)
    assert smallest_part(summary.model_copy(update={"tests": {"EEG": {"accuracy": few}}})) == 2

    stored = json.loads(run.summary_data)
    for person in stored["per_participant"][:2]:
        person["confusion"][0] = [0, 0]
    run.summary_data = json.dumps(stored)
    run.save()
    text = page(link, "runs/1/")
    assert "Against the sensor-free baselines" in text
    assert not any(title in text for title in ("Confusion matrix", "Chosen features"))


def test_run_that_lost_a_participant_is_withheld_from_everyone(study):
    run = examples.finished_run(study)
    link = make_link(study, [run], with_individuals=True)
    run.inputs.filter(pk=run.inputs.first().pk).update(participant=None)
    assert CODE not in page(link, "runs/1/")
    run.inputs.all().delete()
    Run.objects.update(result=None, summary_data="", brief={})  # as a withdrawal leaves it
    assert all("has left the study" in page(link, path) for path in ("", "runs/1/"))


def test_run_is_withheld_while_one_of_its_people_is_without_consent(study):
    link = make_link(study, [examples.finished_run(study)], with_individuals=True)
    study.participants.filter(pk=study.participants.first().pk).update(consent="pending")
    shown = page(link, "runs/1/")
    assert "taken back consent" in shown
    assert CODE not in shown


def test_video_page_gives_groups_and_shared_runs_only(study):
    shared, private = (examples.finished_run(study, target) for target in ("valence", "arousal"))
    stimulus = examples.trial(study).stimulus
    study.stimuli.update(playable=examples.stored_file(study), form="video")
    person = study.participants.first().code
    asking = f"videos/{stimulus.pk}/?traces=on&heat=valence&person={person}&run={private.pk}"

    text = page(make_link(study, [shared], [stimulus]), asking)
    assert "Mean (6)" in text
    assert str(shared) in text
    assert not any(secret in text for secret in (CODE, str(private), "<video", "heatmap"))
    assert "Predicted" not in page(make_link(study, [], [stimulus]), asking)

    link = make_link(study, [shared], [stimulus], with_individuals=True, with_media=True)
    text = page(link, asking)
    assert CODE in text
    assert "<video" in text
    for each in (text, page(link), page(link, "runs/1/"), page(link, "runs/1/1/")):
        addresses = re.findall(r'"(/\w[^"]*)"', each)
        assert [a for a in addresses if not a.startswith((link.url, "/static/"))] == []

    leave_out(study, 2)
    assert "Mean (" not in page(make_link(study, [], [stimulus]), asking)
    assert "Mean (4)" in page(make_link(study, [], [stimulus], with_small_groups=True), asking)


def test_of_two_runs_that_differ_by_one_person_only_the_newer_is_shown(cast, study):
    everyone = examples.finished_run(study, protocol="personal")
    leave_out(study)
    runs = [everyone, examples.finished_run(study, protocol="personal")]
    link = make_link(study, runs)
    assert "nearly the same people" in page(link, "runs/1/")
    assert "withheld" not in page(link, "runs/2/")
    assert "withheld" not in page(make_link(study, runs, with_small_groups=True), "runs/1/")
    refused = cast.viewer.post("/s/films/share/report/", {"runs": [run.pk for run in runs]})
    assert "nearly the same people" in refused.text


def test_a_result_that_has_left_bars_its_repeat_with_one_persons_data_changed(cast, study):
    def results():
        run = examples.finished_run(study, protocol="personal")
        return run, examples.finished_analysis(study, measure="valence")

    run, analysis = results()
    del run.settings["correct_pupil"]  # as if that setting had been added since
    run.save()
    report = cast.viewer.post("/s/films/share/report/", {"runs": run.pk, "analyses": analysis.pk})
    assert "Content-Disposition" in report
    Trial.objects.filter(pk=examples.trial(study).pk).update(duration_s=15)
    rerun, reanalysis = results()
    link = make_link(study, [run, rerun])
    link.analyses.add(analysis, reanalysis)
    for kind in ("runs", "analyses"):
        assert "nearly the same people" in page(link, f"{kind}/2/")
        assert "withheld" not in page(link, f"{kind}/1/")


def test_lists_give_no_score_of_a_withheld_run(cast, study):
    run = examples.finished_run(study)
    series = study.series.create(kind="sweep", varied="window_s", title="By window")
    study.runs.update(series=series)
    script, api = with_token(cast.owner.user), "/api/v1/studies/films/runs"
    pages = ("/s/films/", "/s/films/runs/", series.get_absolute_url())

    def scored():
        found = [*map(cast.viewer.get, pages), script.get(api), script.get(f"{api}/{run.pk}")]
        return {run.headline in response.text for response in found}

    assert scored() == {True}
    study.participants.filter(pk=study.participants.first().pk).update(consent="pending")
    assert scored() == {False}


def test_sweeps_are_held_to_the_subtraction_rule_too(cast, study):
    spec = RunSpec("features", "valence", "personal")
    older = start_sweep(study, None, spec, "window_s", ["2", "4"], None)
    work()
    leave_out(study)
    newer = start_sweep(study, None, spec, "window_s", ["2", "4"], None)
    work()
    link = make_link(study)
    link.series.add(older, newer)
    assert "nearly the same people" in page(link, f"series/{older.pk}/")
    assert "withheld" not in page(link, f"series/{newer.pk}/")
    assert "nearly the same people" in page(make_link(study, [older.runs.first()]), "runs/2/")


def test_a_sweep_is_withheld_if_few_people_stand_behind_one_class(cast, study):
    Trial.objects.filter(pk=examples.trial(study).pk).update(condition="rare")
    sweep = start_sweep(study, None, RunSpec("features", "condition"), "window_s", ["2", "4"], None)
    work()
    assert "fewer than five" in DisclosedSeries(sweep, Disclosure()).withheld
    assert not DisclosedSeries(sweep, Disclosure(small_groups=True)).withheld


def test_a_sweep_is_shared_and_reported_under_the_same_limits(cast, study):
    spec = RunSpec("features", "valence", settings={"features": ["statistics"]})
    sweep = start_sweep(study, None, spec, "window_s", ["2", "4"], None)
    work()
    form = {"label": "Editor", "series": sweep.pk, "last_day": timezone.localdate()}
    link = cast.owner.post("/s/films/share/links/new/", form).context["link"]
    path = f"/shared/preview.{link.pk}/series/{sweep.pk}/"
    report = cast.viewer.post("/s/films/share/report/", {"series": sweep.pk})
    for text in (cast.owner.get(path).text, report.text):
        assert "Each against Window (s) = 2" in text
        assert CODE not in text
    assert Client().get(f"{make_link(study).url}series/{sweep.pk}/").status_code == 404
    assert list(affected_links(study, study.participants.first())) == [link]

    sweep.varied = "participants"
    assert "single participants" in DisclosedSeries(sweep, Disclosure(small_groups=True)).withheld
    study.participants.filter(pk=study.participants.first().pk).update(consent="pending")
    withheld = cast.owner.get(path).text
    assert "taken back consent" in withheld
    assert "Each against" not in withheld


def test_a_change_that_a_result_does_not_read_hides_no_change_that_it_does(study):
    def shown():
        link = make_link(study, [examples.finished_run(study, protocol="personal")])
        link.analyses.add(examples.finished_analysis(study, "synchrony"))
        paths = (f"runs/{link.runs.get().number}/", f"analyses/{link.analyses.get().number}/")
        return ["nearly the same people" not in page(link, path) for path in paths]

    assert shown() == [True, True]
    Annotation.objects.filter(dimension="arousal").update(scale_high=11)
    Recording.objects.filter(visit=examples.trial(study).visit).update(offset_s=1)
    assert shown() == [False, False]
