"""On simulated signals that hold no effect, figures and text must not suggest one."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import Design
from processing.analysis import analyse
from processing.analysis.settings import ComparisonSettings, RelationSettings
from processing.errors import InputError
from processing.study import Study, Trial, TrialRole


def reported(settings, seed=0, **design):
    rest = Trial("rest", 0, 18, role=TrialRole.BASELINE)
    visits = (
        replace(visit, trials=(rest, *visit.trials))
        for visit in Design(**design).study(seed).visits
    )
    return analyse(Study(tuple(visits)), settings).report


def block(report, title):
    return next(b for section in report.sections for b in section.blocks if b.title == title)


def test_means_beside_a_baseline_have_intervals_that_can_be_compared_with_it():
    settings = ComparisonSettings(measure="eda.mean", baseline="rest")
    report = reported(settings, walk=0.05, warm_up=2)
    ordinary, within = block(report, "Means").series
    tests = report.numbers["against_baseline"]
    assert ordinary.low == pytest.approx([test["low"] for test in tests], abs=1e-5)
    assert ordinary.high == pytest.approx([test["high"] for test in tests], abs=1e-5)
    assert np.all(np.greater(within.low, ordinary.low))
    assert "Rest came before every trial" in report.warnings[0]
    assert "Skin conductance (change in µS) was also compared" in report.methods["Statistics"]


def test_a_shared_drift_is_not_drawn_as_a_relation():
    settings = RelationSettings(measure="eda.min", against="eda.max")
    report = reported(settings, people=6, warm_up=2)
    leading, *_, plain = report.numbers["correlations"]
    drawn = np.arctanh(block(report, "Each person's correlation, without drift").series[0].y)
    assert np.tanh(drawn.mean()) == pytest.approx(leading["r"], abs=1e-3)
    assert leading["r"] < plain["r"]
    assert "each stimulus" not in report.methods["Statistics"]  # six people are too few for that
    assert "each stimulus" in reported(settings).methods["Statistics"]


def test_an_event_related_response_is_not_repeated_over_windows():
    with pytest.raises(InputError, match="scored once for each event"):
        reported(RelationSettings(measure="eda.scr_magnitude", against="arousal", window_s=5))


@pytest.mark.parametrize(("people", "tested"), [(5, False), (6, True)])
def test_no_test_over_time_is_claimed_where_none_could_be_significant(people, tested):
    report = reported(ComparisonSettings(measure="eda.mean"), people=people, effect=1)
    assert ("corrected over all times" in block(report, "Response over time").note) == tested
    assert ("compared at each time" in report.methods["Statistics"]) == tested
