"""Each way by which someone who withdrew might come back."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connection, transaction

from processing.errors import InputError
from processing.layouts.plan import PlannedParticipant, StudyPlan
from studies.access.edit_forms import RowForm
from studies.collection.links import make_links, unused_codes
from studies.jobs import lifecycle
from studies.jobs.attempt import Attempt
from studies.jobs.models import Job
from studies.uploads.import_study import import_path
from studies.uploads.models import Item
from studies.uploads.withdrawn import Withdrawn
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.cast import work
from tests.collection.rater import make_task
from tests.jobs.example_tasks import add_participant
from tests.uploads import steps

NEW = "/s/films/participants/new/"


def layout(*codes):
    trials = [f"{code},calm,0,25,calm\n{code},storm,30,55,storm" for code in codes]
    files = {"trials.csv": "\n".join(["participant,stimulus,start,end,condition", *trials])}
    for code in codes:
        files[f"recordings/{code}/eda.csv"] = steps.eda(seed=sum(code.encode()))
        files[f"annotations/{code}/ratings.csv"] = steps.ramp()
    return files


def codes(cast):
    return list(cast.study.participants.values_list("code", flat=True))


@pytest.fixture
def gone(cast):
    """P01 has withdrawn, after being renamed Z9."""
    steps.import_study(cast, layout("P01", "P02"))
    person = cast.study.participants.get(code="P01")
    cast.editor.post(f"/s/films/participants/{person.pk}/edit/", {"code": "Z9", "consent": "given"})
    withdraw(cast.study.participants.get(code="Z9"), cast.owner.user)


def test_an_import_takes_the_others_and_says_so(cast, gone):
    job = steps.import_study(cast, layout("p1", "P03"))
    assert (job.state, codes(cast)) == ("done", ["P02", "P03"])
    assert job.message.startswith("Imported 1 participant, 1 recording and 2 trials.")
    assert "withdrew" in job.message
    assert cast.study.files.count() == 2 * 3  # an original, an array and a file of ratings each


def test_loose_files_and_sheets(cast, gone):
    steps.add(
        cast,
        {
            "people.csv": "participant,age\nP01,31\nP04,25",
            "log.csv": "participant,stimulus,start,end\nz09,calm,0,5\nP04,calm,0,5",
            "P01_eda.csv": steps.eda(seed=99),
            "P02_judged.csv": "stimulus,rater,liking (1-9)\ncalm,P01,3\nstorm,P01,4",
        },
    )
    assert codes(cast) == ["P02", "P04"]
    refused = Item.objects.filter(question__contains="withdrew").values_list("name", flat=True)
    assert sorted(refused) == ["P01_eda.csv", "P02_judged.csv"]


def test_an_import_that_was_running_starts_again_without_them(cast, tmp_path):
    steps.import_study(cast, layout("P01"))
    for name, text in layout("P01", "P02").items():
        (path := tmp_path / "more" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    job = import_path.create(cast.study, None, "Import", path=str(tmp_path / "more"))
    lifecycle.claim(job.pk)
    withdraw(cast.study.participants.get(), None)
    assert ([job.state for job in work()], codes(cast)) == (["done"], ["P02"])


def test_rating_links_never_offer_or_take_the_code(cast, gone):
    assert unused_codes(cast.study, 2) == ["P03", "P04"]
    with pytest.raises(InputError, match="withdrew"):
        make_links(make_task(cast.study), None, ["P05", "P1"], 7)
    assert codes(cast) == ["P02"]


def test_only_an_owner_who_ticks_the_box_reuses_it(cast, gone):
    data = {"code": "P01", "consent": "given"}
    other = f"/s/films/participants/{cast.study.participants.get().pk}/edit/"
    for url in (NEW, other):
        assert "Only an owner" in cast.editor.post(url, data | {"reuse": "on"}).text
    assert "Use this code again" in cast.owner.post(NEW, data).text
    assert codes(cast) == ["P02"]
    cast.owner.post(NEW, data | {"reuse": "on"})
    assert cast.study.audit_entries.filter(action="Reused a withdrawn code").count() == 1
    steps.add(cast, {"P01_eda.csv": steps.eda(seed=99)})
    assert cast.study.participants.get(code="P01").visits.get().recordings.count() == 1


def test_the_code_stays_closed_in_an_archive(cast, gone, tmp_path):
    call_command("export_study", "films", tmp_path / "a.zip", stdout=io.StringIO())
    call_command("import_study", tmp_path / "a.zip", "--study", "copy", stdout=io.StringIO())
    refusal = cast.owner.post("/s/copy/participants/new/", {"code": "P01", "consent": "given"})
    assert "Use this code again" in refusal.text


def test_the_next_holder_of_a_code_withdraws_without_the_first_ones_results(cast):
    run = examples.finished_run(cast.study, participants=["P01", "P02", "P03"])
    for old, new in (("P03", "Z99"), ("P04", "P03")):
        cast.study.participants.filter(code=old).update(code=new)
    withdraw(cast.study.participants.get(code="P03"), None)
    run = cast.study.runs.get(pk=run.pk)
    assert run.result
    assert run.spec_today().settings["participants"] == ["P01", "P02", "Z99"]


def test_a_form_that_is_saved_during_the_withdrawal(committed, monkeypatch):
    """tests/routes/test_on_postgresql.py runs this there too."""
    person = committed.study.participants.create(code="P01")
    read, erased, saving = threading.Event(), threading.Event(), RowForm.saving

    def once_erased(form, study):
        read.set()
        assert erased.wait(60)
        return saving(form, study)

    def save():
        try:
            data = {"code": "P01", "consent": "given", "attributes": "age: 30"}
            return committed.editor.post(f"/s/films/participants/{person.pk}/edit/", data)
        finally:
            connection.close()

    monkeypatch.setattr(RowForm, "saving", once_erased)
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(save)
        assert read.wait(60)
        with transaction.atomic():
            withdraw(person, None)
            erased.set()
            with pytest.raises(TimeoutError):  # it waits for the withdrawal to end
                response.result(0.3)
        assert response.result().status_code == 404
    assert codes(committed) == []


def test_a_part_that_ends_during_the_withdrawal(committed):
    """On PostgreSQL, its commit checks that its whole exists, which the withdrawal has locked."""
    person = committed.study.participants.create(code="P01")
    whole = add_participant.create(committed.study, None, "Whole")
    part = Job.objects.create(study=committed.study, whole=whole, task=whole.task)

    def erase():
        try:
            withdraw(person, None)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with Attempt(lifecycle.claim(part.pk)).publishing():
            erased = pool.submit(erase)
            with pytest.raises(TimeoutError):  # it waits for the part to end
                erased.result(0.5)
        erased.result()
    assert codes(committed) == []


def test_an_import_drops_only_the_notes_about_whoever_withdrew(cast):
    withdraw(cast.study.participants.create(code="P1"), None)
    notes = ("P1_eda.csv has a gap.", "P10_eda.csv has a gap.")
    plan = StudyPlan("plain", (PlannedParticipant("P1"),), (), (), notes=notes)
    assert Withdrawn(cast.study, plan).left_out().notes == notes[1:]
