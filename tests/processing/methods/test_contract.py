"""What every registered method owes the engine, the forms and the pages."""

import functools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values
from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.result import Result
from processing.findings import Chart, Table
from processing.kinds import Kind
from processing.methods import describe, method_names
from processing.methods.running import apply_model, plan_run, run
from processing.study import Study
from processing.workspace import Workspace
from tests.processing.methods.registry import every_method, quick_spec, small_study, with_trials


@functools.cache
def result_of(name):
    return run(small_study(), quick_spec(name, keep_model=True))


def test_describing_and_planning_load_no_heavy_library():
    code = (
        "import sys, processing.methods.running, processing.evaluation.comparison\n"
        "from processing.methods import describe, method_names\n"
        "[describe(name).settings.parse({}) for name in method_names()]\n"
        "print(*{'scipy', 'sklearn', 'tensorflow', 'keras', 'numba', 'shap'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert printed.stdout.strip() == b""


@every_method
def test_description_can_fill_a_form(name):
    description = describe(name)
    assert description.name == name
    assert bool(description.paper) == bool(description.published_difference)
    for field in description.settings.model_fields.values():
        assert field.title
        assert field.description
    outline = Outline.of(small_study())
    plan = plan_run(quick_spec(name), outline)
    assert 0 < plan.seconds < 3600
    assert plan_run(plan.spec, outline).settings == plan.settings


@every_method
def test_result_is_complete_and_survives_its_file(name, tmp_path):
    result = result_of(name)
    printed = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert list(printed["scores"]) == ["model", "constant", "clip", "clip_time", "timing"]
    assert printed["scores"]["constant"]
    assert set(printed["notes"]) == {k for k, scores in printed["scores"].items() if not scores}
    assert printed["windows"] == len(result.predictions)
    assert printed["participants"] == len(printed["per_participant"])
    if result.predictions.probabilities is not None:
        np.testing.assert_allclose(result.predictions.probabilities.sum(axis=1), 1, atol=1e-5)

    result.save(tmp_path / "result")
    loaded = Result.load(tmp_path / "result")
    assert loaded.summary == result.summary
    assert (loaded.sections, loaded.tracks) == (result.sections, result.tracks)
    np.testing.assert_equal(loaded.predictions.columns(), result.predictions.columns())


@every_method
def test_findings_can_be_drawn_and_name_nobody_to_guests(name):
    for section in result_of(name).sections:
        for block in section.blocks:
            if isinstance(block, Table):
                assert {len(row) for row in block.rows} <= {len(block.columns)}
            if isinstance(block, Chart):
                assert all(len(series.x) == len(series.y) for series in block.series)
            if not (block.individual or section.participant):
                text = block.model_dump_json()
                assert not [code for code in small_study().participants if code in text]


@every_method
def test_numbers_do_not_depend_on_threads_or_order(name):
    backwards = Study(
        tuple(
            replace(visit, trials=visit.trials[::-1], signals=visit.signals[::-1])
            for visit in small_study().visits[::-1]
        )
    )
    again = run(backwards, quick_spec(name), Workspace(threads=3))
    np.testing.assert_equal(again.predictions.columns(), result_of(name).predictions.columns())


@every_method
def test_saved_model_predicts_for_people_who_gave_no_ratings(name):
    result = result_of(name)
    unrated = with_trials(small_study(2, seed=5), lambda _, trial: replace(trial, ratings=()))
    applied = apply_model(result.model, unrated)
    assert set(applied.predictions.participant) == set(unrated.participants)
    assert np.isfinite(applied.predictions.model).all()
    assert applied.card.classes == result.summary.classes

    other_sensors = Study(
        tuple(
            replace(visit, signals=(replace(visit.signals[0], kind=Kind.GAZE),))
            for visit in unrated.visits
        )
    )
    with pytest.raises(InputError, match="these recordings lack"):
        apply_model(result.model, other_sensors)


@every_method
def test_a_saved_model_refuses_another_unit_or_is_not_affected_by_it(name):
    def in_other_units(visit):
        signals = (replace(with_values(s, s.values * 1024), unit="counts") for s in visit.signals)
        return replace(visit, signals=tuple(signals))

    unscaled = "normalise" in describe(name).settings.model_fields and name != "ecg-vs-ppg"
    study = small_study(1, seed=5)
    changed = Study(tuple(map(in_other_units, study.visits)))
    if unscaled:
        model = run(small_study(), quick_spec(name, keep_model=True, normalise="none")).model
        with pytest.raises(InputError, match="but these recordings give counts"):
            apply_model(model, changed)
    else:
        before, after = (apply_model(result_of(name).model, s) for s in (study, changed))
        np.testing.assert_allclose(after.predictions.model, before.predictions.model, atol=0.02)


@pytest.mark.parametrize("name", [name for name in method_names() if describe(name).paper])
def test_as_published_comes_with_its_strict_twin(name):
    result = run(small_study(), quick_spec(name, "as-published"))
    assert result.summary.protocol == "as-published"
    assert result.twin.summary.protocol in describe(name).strict_protocols
    assert describe(name).published_difference in result.summary.verdict
    json.dumps(result.to_json(), allow_nan=False)
