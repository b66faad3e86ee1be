"""Public studies as their authors saved them, answered as on the page."""

import pytest

from processing.layouts import load_study
from studies.catalog.models import Trial, Visit
from tests.uploads.steps import add, confirm, correct, review


@pytest.fixture
def saved(real_data):
    def files(pattern):
        folder = real_data("as-saved")
        return {f"{p.parent.name}/{p.name}": p.read_bytes() for p in folder.rglob(pattern)}

    return files


def test_an_eprime_log(cast, saved):
    batch = review(cast, saved("eprime/log.txt"))
    said = {"CorrectResponse": "stimulus", "ImageSide": "condition", "ReinforcerImage": ""}
    correct(cast, batch, "trials", **said, Duration="duration", only="Running = Test")
    confirm(cast, batch)
    trials = list(Trial.objects.all())
    assert (len(trials), str(trials[0].visit)) == (30, "001, visit 1")
    last = [(t.stimulus.code, t.condition, t.duration_s) for t in trials[-2:]]
    assert last == [("key", "Right", 0.917), ("big", "Right", 0.737)]


def test_a_code_on_four_lines(cast, saved, real_data, tmp_path):
    (content,) = saved("code-on-four-lines.csv").values()
    batch = review(cast, {"P01.csv": content})
    correct(cast, batch, "recording", events="code", duration_s=10)
    confirm(cast, batch)
    expected = [("5", 5), ("12", 25), ("3", 45)]
    assert list(Trial.objects.values_list("stimulus__code", "onset_s")) == expected

    (lab := tmp_path / "lab").mkdir()
    (lab / "P01.csv").write_bytes(content)
    (visit,) = load_study(lab, answers={"*.csv": {"events": "code", "duration_s": 10}}).visits
    assert [(trial.stimulus, trial.onset_s) for trial in visit.trials] == expected


def test_sittings_a_week_apart(cast, saved):
    add(cast, saved("a-week-apart/*"))
    found = [(v.name, v.started_at.day, v.recordings.get().offset_s) for v in Visit.objects.all()]
    assert found == [("1", 1, 0), ("2", 8, 0)]


def test_one_column_of_answers_to_many_questions(cast, saved):
    batch = review(cast, saved("psychopy/001_*"))
    correct(
        cast, batch, "trials", Word="question", **{"WordResponse.keys": "rating"}, duration_s=30
    )
    ends = {f"{end}{n}": value for n in range(14) for end, value in [("low", 1), ("high", 5)]}
    correct(cast, batch, "trials", **ends)
    confirm(cast, batch)
    first = {row.dimension: row.value for row in Trial.objects.first().annotations.all()}
    assert (len(first), first["valence"], first["happy"], first["alert"]) == (14, 5, 5, 2)
