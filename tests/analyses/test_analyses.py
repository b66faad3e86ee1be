import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import call_command
from django.db.models import F
from django.urls import reverse

from processing.analysis.background import named
from processing.errors import InputError
from processing.features.clean import Cleaning
from processing.kinds import Kind
from processing.signals import Signal
from processing.simulation import simulate_study
from processing.study import UNTIMED_BEFORE_S
from processing.workspace import Progress
from studies.analyses.background import marker_labels
from studies.analyses.inputs import stale_reasons
from studies.analyses.start_analysis import analyse_here
from studies.archives.study_archive import write_archive
from studies.catalog.models import Trial
from studies.files.store import temporary_folder
from studies.recordings.models import Recording
from studies.sharing.disclosure import Disclosure
from studies.sharing.report.document import report_html
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.api.clients import Script
from tests.cast import work
from tests.processing.analysis.designs import rated_study
from tests.sharing.links import make_link


def rated(study, **design):
    """With ratings alone."""
    made = rated_study(**{"people": 10, "stimuli": 2} | design)
    examples.populate(study, made)
    for visit in made.visits:
        study.participants.filter(code=visit.participant).update(attributes=visit.attributes)
    return study


def url(route, analysis, *more):
    return reverse(f"analyses:{route}", args=[analysis.study.slug, analysis.pk, *more])


def rows_in(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def submitted(client, address, **changes):
    """Sends the form as it is offered, but for the changes."""
    form = client.get(address).context["form"]
    offered = {field.name: field.value() for field in form if field.value() not in (None, False)}
    return client.post(address, offered | changes)


def test_the_default_is_the_manipulation_check(cast):
    rated(cast.study, effect=1.5)
    for _ in range(2):
        response = submitted(cast.editor, reverse("analyses:new", args=["films"]))
    work()
    analysis = cast.study.analyses.get()
    assert response.url == analysis.get_absolute_url()
    page = cast.viewer.get(response.url).text
    assert "Analysis 1: Ratings by condition" in page
    assert "Rated arousal differed by condition, <i>F</i>(" in page
    assert "<h2>Rated valence</h2>" in page
    script = zipfile.ZipFile(io.BytesIO(cast.viewer.get(url("script", analysis)).content))
    assert script.namelist() == ["analysis.R", "trials.csv"]


@pytest.mark.parametrize("question", ["relation", "synchrony", "table"])
def test_each_question_is_answered_as_it_is_offered(cast, question):
    examples.populate(cast.study, clips=4)
    response = submitted(
        cast.editor, reverse("analyses:new", args=["films"]) + f"?question={question}"
    )
    assert [(job.state, job.message) for job in work()] == [("done", "")]
    assert "Skin conductance (" in cast.viewer.get(response.url).text


def test_changing_the_measure_or_window_repeats_no_cleaning(cast, monkeypatch):
    first = examples.finished_analysis(cast.study, measure="eda.mean")
    monkeypatch.setattr(Cleaning, "_compute", None)
    change = reverse("analyses:new", args=["films"]) + f"?from={first.pk}"
    submitted(cast.editor, change, from_s=1, to_s=5, baseline="before")
    submitted(cast.editor, change, measure="eda.scr_magnitude", latency_to_s=9)
    assert [job.message for job in work()] == ["", ""]
    assert [each.settings["measure"] for each in cast.study.analyses.all()] == [
        "eda.scr_magnitude",
        "eda.mean",
        "eda.mean",
    ]


def test_the_command_prints_the_documented_keys(cast):
    rated(cast.study)
    asked = ("films", "--measure", "Arousal", "--by", "condition", "--by", "Group")
    found = json.loads(call_command("analyse", *asked, "--json", stdout=io.StringIO()))
    assert (found["participants"], found["trials"]) == (10, 60)
    assert [each["term"] for each in found["effects"]] == ["condition", "group", "condition:group"]
    assert found["effects"][0].keys() >= {"f", "df1", "df2", "p"}
    assert found["contrasts"][0].keys() >= {
        "a",
        "b",
        "estimate",
        "t",
        "df",
        "p",
        "p_adjusted",
        "effect_size",
    }
    assert len(found["mixed"]["effects"]) == 3
    assert "drug − placebo" in call_command("analyse", *asked, stdout=io.StringIO())
    with pytest.raises(InputError, match="Try arousal"):
        call_command("analyse", "films", "--measure", "arousl")


def test_the_trial_table_of_ratings_alone(cast, tmp_path):
    rated(cast.study, people=2)
    call_command("trial_table", "films", file := tmp_path / "t.csv", stdout=io.StringIO())
    rows = rows_in(cast.viewer.get(url("trials", cast.study.analyses.get(), "csv")))
    assert rows == list(csv.DictReader(io.StringIO(file.read_text("utf-8-sig"))))
    assert [row["order"] for row in rows] == [*"123456"] * 2
    trial = Trial.objects.of(cast.study).order_by("pk").first()
    assert (rows[0]["stimulus"], rows[0]["group"]) == (trial.stimulus.code, "drug")
    assert float(rows[0]["arousal"]) == pytest.approx(
        trial.annotations.get(dimension="arousal").value
    )


def test_markers_in_excluded_trials_are_left_out_and_realigning_shows(cast):
    examples.populate(cast.study, simulate_study(4, 3, 20, ["eda"]))
    for recording in Recording.objects.of(cast.study):
        trials = recording.visit.trials.filter(role="stimulus")
        recording.events = [
            {"time_s": t.onset_s + at, "label": label}
            for t in trials
            for label, at in (("bang", 3), ("ping", 11))
        ]
        recording.save()
    Trial.objects.filter(pk=examples.trial(cast.study).pk).update(excluded_reason="Sneezed")
    form = cast.editor.get(reverse("analyses:new", args=["films"])).context["form"]
    assert [name for name, _ in form.fields["markers"].choices] == ["bang", "ping"]
    analysis = examples.finished_analysis(cast.study, measure="eda.mean", markers="bang,ping")
    numbers = analysis.report.numbers
    assert (numbers["trials"], numbers["within"]) == (22, ["event"])
    assert "Excluded: Sneezed" in cast.viewer.get(analysis.get_absolute_url()).text
    Recording.objects.filter(pk=recording.pk).update(offset_s=1)
    assert "Markers changed" in " ".join(stale_reasons(cast.study, [analysis])[analysis])


def test_pulses_on_trigger_lines_are_markers(cast):
    pulses = np.zeros((2, 4000), "f4")
    pulses[:, 500:520] = pulses[0, 1500:1520] = 1
    lines = tuple(Signal(f"D{n}", Kind.TRIGGER, "", 100, own) for n, own in enumerate(pulses))
    made = simulate_study(2, 1, 20, ["eda"])
    visits = tuple(replace(visit, signals=visit.signals + lines) for visit in made.visits)
    examples.populate(cast.study, replace(made, visits=visits))
    assert marker_labels(cast.study) == ["Code 1", "Code 3", "D0 1", "D1 1"]
    table = examples.finished_analysis(cast.study, "table", markers="D0 1")
    rows = rows_in(cast.viewer.get(url("trials", table, "csv")))
    assert [float(row["onset_s"]) for row in rows] == [5, 15, 5, 15]


def test_only_what_it_read_makes_it_stale(cast):
    analysis = examples.finished_analysis(rated(cast.study), measure="arousal", by="group")
    person = cast.study.participants.first()
    person.attributes["age"] = "99"
    person.save()
    assert stale_reasons(cast.study, [analysis]) == {}
    person.attributes["group"] = "placebo"
    person.save()
    assert "s group changed: P0." in cast.viewer.get(analysis.get_absolute_url()).text
    cast.editor.post(url("again", analysis))
    work()
    assert list(stale_reasons(cast.study, cast.study.analyses.all())) == [analysis]


def test_it_follows_a_new_code_and_lost_consent(cast):
    analysis = examples.finished_analysis(rated(cast.study))
    link = make_link(cast.study)
    link.analyses.add(analysis)
    cast.study.participants.filter(code="P3").update(code="Q3")
    assert stale_reasons(cast.study, [analysis]) == {}
    page = cast.viewer.get(analysis.get_absolute_url()).text
    assert ('"Q3"' in page, '"P3"' in page) == (True, False)
    assert "Q3" in {
        row["participant"] for row in rows_in(cast.viewer.get(url("trials", analysis, "csv")))
    }

    cast.study.participants.filter(code="Q3").update(consent="pending")
    shared = reverse("sharing:shared_analysis", args=[link.token, 1])
    for address in (
        analysis.get_absolute_url(),
        url("trials", analysis, "csv"),
        url("script", analysis),
        shared,
    ):
        page = cast.owner.get(address, follow=True).text
        assert "taken back consent" in page
        assert "differed" not in page


def test_a_removed_analysis_keeps_its_number(cast):
    first = examples.finished_analysis(rated(cast.study), "table")
    cast.editor.post(url("remove", first))
    assert not cast.study.analyses.exists()
    assert (first.number, examples.finished_analysis(cast.study, "table").number) == (1, 2)


def test_untimed_trials_have_no_times_in_the_table_or_the_api(cast):
    trials = Trial.objects.of(rated(cast.study))
    trials.filter(visit__participant__code="P0").update(onset_s=F("onset_s") + 2 * UNTIMED_BEFORE_S)
    table = examples.finished_analysis(cast.study, "table")
    rows = rows_in(cast.viewer.get(url("trials", table, "csv")))
    assert {row["participant"] for row in rows if not row["onset_s"]} == {"P0"}
    assert not any(row["start_s"] or row["end_s"] for row in rows if row["participant"] == "P0")
    listed = Script(cast.viewer.user)("get", "/trials")["items"]
    assert {trial["participant"] for trial in listed if trial["onset_s"] is None} == {"P0"}


def test_withdrawal_erases_it_and_it_can_be_run_again(cast):
    analysis = examples.finished_analysis(rated(cast.study))
    link = make_link(cast.study)
    link.analyses.add(analysis)
    withdraw(cast.study.participants.get(code="P3"), None)
    link.refresh_from_db()
    assert link.state == "suspended"
    assert not cast.study.files.filter(name__startswith="analysis").exists()
    assert "erased when a participant withdrew" in cast.viewer.get(analysis.get_absolute_url()).text
    assert "Rerun 1 analysis" in cast.owner.get("/s/films/custody/").text
    assert cast.owner.post("/s/films/custody/rerun/").url == "/s/films/analyses/"
    work()
    assert cast.study.analyses.get().report.numbers["participants"] == 9


def test_guests_get_group_results_only(cast, client):
    study = rated(cast.study, people=12, groups="xxxxxxxxyyyy")
    whole = examples.finished_analysis(study, measure="arousal", single_people=True)
    small = examples.finished_analysis(study, measure="valence", by="group")
    link = make_link(study)
    link.analyses.set([whole, small])

    def seen(number):
        return client.get(reverse("sharing:shared_analysis", args=[link.token, number])).text

    for text in (seen(1), report_html(study, [], [], Disclosure(), analyses=[whole])):
        assert "Rated arousal differed" in text
        assert '"P3"' not in text
    assert "fewer than five" in seen(2)
    assert "Rated valence did" not in client.get(reverse("sharing:shared", args=[link.token])).text

    study.participants.filter(code="P3").update(excluded_reason="Asleep")
    link.analyses.add(examples.finished_analysis(study, measure="arousal"))
    assert "could give someone away" in seen(3)
    link.with_small_groups = True
    link.save()
    assert "Excluded beforehand: 1 participant." in seen(3)
    assert "Asleep" not in seen(3)
    link.with_individuals = True
    link.save()
    assert '"P3"' in seen(1)
    assert "Asleep" in seen(3)


def test_an_archive_restores_it_fresh(cast, tmp_path):
    original = examples.finished_analysis(rated(cast.study), by="condition,group")
    with temporary_folder(cast.study) as scratch:
        write_archive(cast.study, path := tmp_path / "study.zip", scratch, Progress())
    call_command("import_study", path, "--study", "copy", stdout=io.StringIO())
    copy = type(original).objects.get(study__slug="copy")
    assert copy.report == original.report
    assert stale_reasons(copy.study, [copy]) == {}
    assert examples.finished_analysis(copy.study, **copy.settings).report == original.report


def test_a_script_gets_the_tests_and_the_table(cast):
    rated(cast.study)
    script = Script(cast.editor.user)
    assert "must end after" in script.refusal("post", "/analyses", {"settings": {"to_s": -1}})
    path = f"/analyses/{script('post', '/analyses', {'settings': {'measure': 'arousal'}})['id']}"
    assert "queued" in script.refusal("get", f"{path}/result", status=409)
    work()
    assert script("get", path)["stale"] == []
    assert script("get", f"{path}/result")["numbers"]["effects"][0]["term"] == "condition"
    assert len(rows_in(script.send("get", f"{path}/trials.csv"))) == 60


def test_a_typed_condition_keeps_its_sign():
    assert named("cs+", ["CS+", "CS-"], "condition") == "CS+"
    with pytest.raises(InputError, match=r"no condition “CS[+]”"):
        named("CS+", ["CS-", "US"], "condition")


def test_the_form_offers_only_what_the_study_can_answer(cast):
    rated(cast.study)
    form = cast.editor.get(reverse("analyses:new", args=["films"])).context["form"]
    assert not {"events", "words", "correct_pupil", "scoring"} & form.fields.keys()
    assert [key for key, _ in form.fields["baseline"].choices] == ["none", "before"]


def test_one_that_failed_names_its_measure_in_words(cast):
    examples.populate(cast.study, simulate_study(2, 2, 10, ("eda",)))
    asked = {"measure": "eda.tonic_mean", "by": "event"}
    page = cast.editor.post(reverse("analyses:new", args=["films"]), asked).url
    assert "lock to markers" in work()[0].message
    assert "Measure: tonic level (skin conductance)" in cast.editor.get(page).text


def test_every_measure_is_told_signal_by_signal_and_one_with_its_unit(cast):
    examples.populate(cast.study, simulate_study(10, 4, 20, ("eda", "acceleration")))
    report = analyse_here(cast.study, "differences", {"measure": "all"}).report
    assert report.sentences[0].count("effect of condition") == 1
    assert "for acceleration, mean movement and peak movement" in report.methods["Measures"]
    alone = analyse_here(cast.study, "differences", {"measure": "eda.phasic_mean"}).report
    assert " µS, 95% CI" in alone.sentences[0]
