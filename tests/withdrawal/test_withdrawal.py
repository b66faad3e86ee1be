import io
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from processing.evaluation.settings import RunSpec
from studies.access.studies import create_study
from studies.archives.backups import verify_lab
from studies.files.folders import cache_folder, files_folder, study_folder
from studies.jobs import lifecycle
from studies.jobs.attempt import Attempt, Superseded
from studies.jobs.models import LogLine
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Annotation, Channel
from studies.runs.inputs import stale_reasons
from studies.runs.series import start_sweep
from studies.runs.start_run import start_application, start_run
from studies.screening.models import Comment
from studies.visits.models import KeptRatings
from studies.visits.recordings import move_recording
from studies.withdrawal import leftovers, mentions
from studies.withdrawal.models import Erasure
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.archives.contents import AS_RATER, CODE, FILE_NAME, TRAIT, fill, quick_run
from tests.cast import work
from tests.uploads.steps import drop

CUSTODY = "/s/films/custody/"


def everything_in(home):
    """The bytes of each file, with the database's own, and of each member of a zip."""

    def opened(content):
        yield content
        if content.startswith(b"PK\3\4"):
            with zipfile.ZipFile(io.BytesIO(content)) as file:
                for name in file.namelist():
                    yield from opened(file.read(name))

    database = Path(connection.settings_dict["NAME"])
    for path in (*home.rglob("*"), *database.parent.glob(f"{database.name}*")):
        yield str(path).encode()
        if path.is_file():
            yield from opened(path.read_bytes())


def liveliest(values):
    """A stick at rest gives values that others have too."""
    stretches = np.lib.stride_tricks.sliding_window_view(values, 16)
    return max(stretches, key=lambda stretch: len(set(stretch)))


def occurrences(home, needles):
    contents = list(everything_in(home))
    return {name: sum(c.count(needle) for c in contents) for name, needle in needles.items()}


def test_a_byte_search_finds_nothing_of_them_but_the_audit_entry(committed, home):
    study, owner = committed.study, committed.owner
    person = fill(study, owner.user)
    quick_run(study, participants=list(study.participants.values_list("code", flat=True)))
    drop(committed, {f"{CODE}/more.csv": TRAIT})
    owner.post(f"{CUSTODY}archive/")
    work()
    (files_folder(study.pk) / "left-by-a-crash").write_text(TRAIT)
    channel = Channel.objects.get(recording__visit__participant=person)
    rating = Annotation.objects.filter(trial__visit__participant=person, trace__isnull=False)[0]
    needles = {
        "code": CODE.encode(),
        "lower-case code": CODE.lower().encode(),
        "code in an array": CODE.encode("utf-32-le"),
        "trait": TRAIT.encode(),
        "file name": FILE_NAME.encode(),
        "samples": channel.signal().values[100:108].tobytes(),
        "signal's checksum": channel.array.sha256.encode(),
        "rating": liveliest(rating.rating().values).tobytes(),
        "rating of another": np.float64(AS_RATER).tobytes(),
        "model": study.runs.first().model.path.read_bytes()[-200:],
    }
    assert all(occurrences(home, needles).values())
    assert any(cache_folder(study.pk).iterdir())

    url = f"{CUSTODY}withdraw/{person.pk}/"
    assert "Run 2" in owner.get(url).text
    assert "Nothing was erased" in owner.post(url, {"name": "someone else"}).text
    assert owner.post(url, {"name": CODE}).url == CUSTODY

    assert occurrences(home, needles) == dict.fromkeys(needles, 0) | {"code": 1}
    assert study.audit_entries.get(detail=CODE).action == "Withdrew a participant"
    assert not any(cache_folder(study.pk).iterdir())
    verdict = verify_lab()
    assert (verdict.faults, verdict.orphans) == ({}, [])
    (trace,) = KeptRatings.objects.get().file().traces
    assert (trace.values.tolist(), trace.times_s.tolist()) == ([2, 3], [5, 6])

    assert "Rerun 2 runs and 1 analysis" in owner.get(CUSTODY).text
    assert "participant withdrew" in owner.get(study.runs.first().get_absolute_url()).text
    study.jobs.update(message="In other words.")
    owner.post(f"{CUSTODY}rerun/")
    work()
    assert [run.summary.participants for run in study.runs.all()] == [3, 3]
    assert stale_reasons(study, study.runs.all()) == {}


def test_it_follows_a_model_into_other_studies_and_spares_runs_without_them(cast):
    trained = quick_run(cast.study)
    person, *others = cast.study.participants.all()
    spared = quick_run(cast.study, participants=[other.code for other in others])
    elsewhere = examples.populate(create_study(cast.outsider.user, "Elsewhere"))
    applied = start_application(trained, elsewhere, None)
    work()
    links = []
    for run in (trained, applied, spared):
        expiry = timezone.now() + timedelta(days=1)
        links.append(run.study.share_links.create(token_digest=run.pk, expires_at=expiry))
        links[-1].runs.add(run)
    alone = start_run(cast.study, None, RunSpec("features", "valence"))
    cast.study.runs.filter(pk=alone.pk).update(settings={"participants": [person.code]})

    withdraw(person, cast.owner.user)

    for row in (trained, applied, spared, *links):
        row.refresh_from_db()
    assert [run.result is None for run in (trained, applied, spared)] == [True, True, False]
    assert [link.state for link in links] == ["suspended", "suspended", "open"]
    assert not cast.study.runs.filter(pk=alone.pk).exists()
    assert not elsewhere.files.filter(name__startswith="run-").exists()


def test_a_result_that_only_says_it_skipped_them_goes_too(cast):
    trained = quick_run(cast.study)
    person = cast.study.participants.create(code=CODE)
    person.visits.create(name="1")
    applied = start_application(trained, cast.study, None)
    work()
    assert CODE in cast.study.runs.get(pk=applied.pk).brief["skipped"]
    withdraw(person, None)
    assert list(cast.study.runs.exclude(result=None)) == [trained]


def test_jobs_that_hold_them_stop_and_leave_nothing(committed):
    study = examples.populate(committed.study)
    run = start_run(study, None, RunSpec("features", "valence"))
    attempts = [Attempt(lifecycle.claim(job.pk)) for job in (run.job, start_preprocessing(study))]
    for attempt in attempts:
        attempt.scratch.mkdir(parents=True)

    withdraw(study.participants.first(), None)

    for attempt in attempts:
        assert not attempt.scratch.exists()
        with pytest.raises(Superseded):
            attempt.log("A last word")
        with pytest.raises(FileNotFoundError):
            attempt.workspace.cache.arrays(("late", 1), lambda: {"theirs": np.ones(3)})
    assert not any(cache_folder(study.pk).iterdir())
    assert list(study.jobs.order_by("pk").values_list("state", flat=True)) == [
        "cancelled",
        "queued",
    ]
    # As a page that was being drawn just then might.
    (late := cache_folder(study.pk) / "late.npz").touch()
    Erasure.objects.update(created_at=timezone.now() - leftovers.SETTLES_IN)
    leftovers.finish_erasures()
    assert not late.exists()
    assert not Erasure.objects.exists()


def test_an_editor_removes_only_someone_without_data(cast):
    recorded = examples.trial(cast.study).visit.participant
    mistyped = cast.study.participants.create(code="P99")
    batch = drop(cast, {"waiting.csv": "1"})
    refused = cast.editor.post(f"{CUSTODY}withdraw/{recorded.pk}/", {"name": recorded.code})
    assert "only an owner" in refused.text
    cast.editor.post(f"{CUSTODY}withdraw/{mistyped.pk}/", {"name": "P99"})
    assert cast.study.participants.count() == 4
    assert cast.study.participants.contains(recorded)
    assert cast.study.batches.get() == batch


@pytest.mark.parametrize(
    ("code", "before", "after"),
    [
        ("P1", "P1, p1_eda.csv, P10 and P1-b", "#, #_eda.csv, P10 and P1-b"),
        ("1", "Run 1 left out participant 1 and sub_01", "Run 1 left out # and #"),
        ("S1", "Subject S1 watched S1", "# watched S1"),
        ("a.(b", "a.(b, not ax(b", "#, not ax(b"),
    ],
)
def test_only_their_own_code_is_blanked(cast, code, before, after):
    cast.study.participants.create(code="P1-b")
    stimulus = cast.study.stimuli.create(code="S1")
    Comment.objects.create(stimulus=stimulus, start_s=0, text=before)
    job = cast.study.jobs.create(title="Job")
    LogLine.objects.bulk_create(LogLine(job=job, text=text) for text in (f"Without {code}", "Done"))
    withdraw(cast.study.participants.create(code=code), None)
    assert Comment.objects.get().text == after.replace("#", mentions.BLANK)
    assert job.log.get().text == "Done"


def test_deleting_a_study_needs_its_name_and_leaves_nothing(committed, home):
    study, owner = committed.study, committed.owner
    fill(study, owner.user)
    assert "Nothing was erased" in owner.post(f"{CUSTODY}delete/", {"name": "films?"}).text
    assert owner.post(f"{CUSTODY}delete/", {"name": "Films"}).url == "/"
    assert not study_folder(study.pk).exists()
    assert occurrences(home, {"code": CODE.encode()}) == {"code": 0}


def test_the_audit_log_is_searched_by_person_action_and_detail(cast):
    cast.editor.post("/s/films/participants/new/", {"code": "<b>P5", "consent": "given"})
    page = cast.owner.get(f"{CUSTODY}audit/?q=editor+registered+p5").text
    assert "&lt;b&gt;P5" in page
    assert "Created the study" not in page


def test_a_sweep_over_participants_forgets_their_code_and_no_other_value(cast):
    study = examples.populate(cast.study)
    study.participants.filter(code="P01").update(code="4")
    spec = RunSpec("features", "valence", settings={"participants": "4,P02,P03"})
    start_sweep(study, None, spec, "participants", ["4,P02,P03", "P02,P03,P04"], None)
    start_sweep(study, None, spec, "window_s", ["2", "4"], None)
    withdraw(study.participants.get(code="4"), None)
    keys = study.runs.order_by("number").values_list("series_key", flat=True)
    assert list(keys) == ["P02,P03", "P02,P03,P04", "2", "4"]


def test_results_that_read_a_recording_under_the_wrong_person_go_with_its_owner(cast):
    recording = examples.channel(cast.study).recording
    run = examples.finished_run(cast.study, features=["statistics"])
    table = examples.finished_analysis(cast.study, "table", features=["mean"])
    owner = cast.study.participants.create(code="P99")
    move_recording(recording, owner.visits.create(name="1"), cast.owner.user)
    withdraw(owner, cast.owner.user)
    run.refresh_from_db()
    table.refresh_from_db()
    assert (run.result, table.result, table.trials) == (None, None, None)
