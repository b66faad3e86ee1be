import pytest

from processing.errors import InputError
from processing.evaluation.comparison import compare, sweep_curve
from processing.evaluation.settings import RunSpec
from processing.findings import Chart, Table, Text
from processing.methods.running import run
from tests.processing.evaluation.studies import grid


def result(target="valence", **settings):
    return run(grid(), RunSpec("features", target, "", settings))


def blocks(sections, kind):
    return [block for block in sections[0].blocks if isinstance(block, kind)]


def test_runs_are_scored_on_the_windows_that_they_share():
    whole, part = result(), result(stimuli="clip0,clip1", step_s=4, features="diff1_sd")
    sections = compare({"Whole": whole, "Part": part})
    first, second = blocks(sections, Table)[0].rows
    assert first[1] == second[1] == part.summary.windows == 40
    assert second[2] == pytest.approx(part.summary.scores["model"]["rmse"])
    assert second[5] == pytest.approx(first[2] - second[2])
    assert second[-1] == 0
    assert not blocks(sections, Text)


def test_unlike_runs_are_refused_or_flagged():
    with pytest.raises(InputError, match="different things"):
        compare({"a": result(), "b": result("valence-2")})
    unlike = {"a": result("valence-3"), "b": result("valence-3", cuts="1,7")}
    assert "same labels" in blocks(compare(unlike), Text)[0].text


def test_a_sweep_is_drawn_in_order_with_its_baselines():
    points = [(seconds, result(window_s=seconds)) for seconds in (4, 1, 2)]
    sections = sweep_curve("Window (s)", points)
    model, *baselines = blocks(sections, Chart)[0].series
    assert model.x == [1, 2, 4]
    assert model.y[2] == pytest.approx(points[0][1].summary.headline_score)
    assert len(baselines) == 4
    assert "share no window" in blocks(sections, Text)[0].text
