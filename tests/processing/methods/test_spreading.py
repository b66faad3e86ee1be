"""A run that is fitted in parts gives what one process gives, to the last bit."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.evaluation.engine import prepare, prepare_people
from processing.evaluation.outline import Outline
from processing.evaluation.spreading import deal, pack_answers, unpack_answers
from processing.methods import describe, method_names
from processing.methods.running import plan_run, run
from processing.workspace import Cache, Workspace
from tests.processing.methods.registry import quick_spec, small_study


@pytest.mark.parametrize("name", method_names())
def test_a_run_in_parts_equals_a_whole_one(name, tmp_path, monkeypatch):
    # CorrNet reports how long a prediction took.
    monkeypatch.setattr("processing.methods.corrnet.method.time", Mock(perf_counter=float))
    protocol = "as-published" if describe(name).paper else ""  # it includes a strict twin
    study, spec = small_study(), quick_spec(name, protocol)
    plan, workspace = plan_run(spec, Outline.of(study)), Workspace(Cache(tmp_path), threads=2)

    prepare_people(study, plan, study.participants[1:3], workspace)
    elsewhere = prepare(study, plan, workspace)
    every_other = range(len(elsewhere.groups) - 1, -1, -2)
    fitted = unpack_answers(pack_answers(elsewhere.fit(every_other, workspace)))
    shared, whole = prepare(study, plan, workspace).finish(fitted, workspace), run(study, spec)

    assert fitted
    assert shared.summary == whole.summary
    assert shared.sections == whole.sections
    assert shared.tracks == whole.tracks
    for one, other in ((shared, whole), (shared.twin or shared, whole.twin or whole)):
        np.testing.assert_equal(vars(one.predictions), vars(other.predictions))


@given(st.integers(0, 5000), st.integers(1, 100), st.integers(1, 16))
def test_parts_hold_each_item_once_and_shrink_to_one_for_each_thread(count, workers, threads):
    parts = list(deal(range(count), workers, threads))
    sizes = [len(part) for part in parts]
    assert [item for part in parts for item in part] == list(range(count))
    assert sizes == sorted(sizes, reverse=True)
    assert all(size <= threads for size in sizes[-workers:])
