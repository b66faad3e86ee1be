from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning import eda
from processing.cleaning.gaps import blank, with_values, within
from processing.errors import InputError
from processing.features.clean import clean
from processing.features.curves import slow_curves
from processing.features.extract import extract, preprocess
from processing.features.normalise import reference_windows
from processing.features.settings import PreprocessSettings
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Edits, Signal
from processing.simulation import simulate_study
from processing.study import Study, Trial, TrialRole, Visit
from processing.windows import make_windows
from processing.workspace import Cache, Workspace

TRIALS = (Trial("rest", 0, 20, role=TrialRole.BASELINE), Trial("a", 20, 40), Trial("b", 60, 20))


def ramp(start_s=0, end_s=100, scale=1.0):
    """A signal whose value is the time, so that a window's minimum is its start."""
    return Signal("x", Kind.OTHER, "V", 10, scale * np.arange(start_s, end_s, 0.1), start_s)


def study_with(*people, trials=TRIALS):
    return Study(tuple(Visit(f"P{n}", "", tuple(own), trials) for n, own in enumerate(people)))


def starts(study, normalise, rows=slice(None), window_s=10):
    windows = make_windows(study, window_s)
    return extract(windows[np.arange(len(windows))[rows]], "min", normalise=normalise).values[:, 0]


def z(values, reference):
    return (np.array(values) - np.mean(reference)) / np.std(reference)


@pytest.fixture
def cleanings(monkeypatch):
    calls, real = [], eda.clean
    monkeypatch.setattr(eda, "clean", lambda *a, **k: calls.append(a[0]) or real(*a, **k))
    return calls


def test_columns_come_in_the_order_asked_with_their_units():
    table = extract(make_windows(study_with([ramp()]), 10), ["diff1_mean", "min", "tonic_mean"])
    assert [(c.key, c.unit) for c in table.columns] == [
        ("other:x.diff1_mean", "V/s"),
        ("other:x.min", "V"),
    ]
    np.testing.assert_allclose(table.values, [[1, s] for s in range(20, 80, 10)], rtol=1e-5)


def test_normalising_against_the_baseline():
    np.testing.assert_allclose(starts(study_with([ramp()]), "baseline"), np.arange(20, 80, 10) - 5)


def test_normalising_against_the_person_uses_their_whole_recording_and_no_one_else():
    study = study_with([ramp()], [ramp(scale=50)])
    expected = z(range(20, 80, 10), range(0, 100, 10))
    np.testing.assert_allclose(starts(study, "person"), np.tile(expected, 2), atol=1e-6)


@pytest.mark.parametrize(
    ("recorded_s", "length_s", "step_s"),
    [(100, 2, 2), (3000, 20, 10), (120, 100, 10), (700, 100, 20), (3000, 100, 50)],
)
def test_long_reference_windows_overlap_less_where_there_is_room(recorded_s, length_s, step_s):
    [visit] = study_with([ramp(0, recorded_s)]).visits
    starts_s, _ = reference_windows("person", visit, visit.signals, length_s)
    np.testing.assert_allclose(starts_s, np.arange(0, recorded_s - length_s + 1, step_s))


def test_normalising_against_the_trial():
    expected = [*z(range(4), range(4)), -1, 1]
    np.testing.assert_allclose(starts(study_with([ramp()]), "trial"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("normalise", "window_s"), [("baseline", 10), ("person", 10), ("trial", 10), ("person", None)]
)
def test_choosing_windows_does_not_change_their_normalisation(normalise, window_s):
    study = study_with([ramp()])
    everything = starts(study, normalise, window_s=window_s)
    np.testing.assert_allclose(starts(study, normalise, [-1], window_s), everything[[-1]])


def test_a_window_as_long_as_the_chosen_trial_is_not_taken_for_a_whole_trial():
    study = study_with([ramp()])
    expected = z([60], range(0, 90, 10))
    np.testing.assert_allclose(starts(study, "person", [-1], 20), expected, atol=1e-6)
    np.testing.assert_allclose(starts(study, "trial", [-1], 20), [0])


def test_values_in_different_units_are_never_pooled():
    volts, millivolts = ramp(), replace(ramp(scale=1000), unit="mV")
    study = study_with([volts], [millivolts])
    for normalise in ("none", "baseline"):
        with pytest.raises(InputError, match="in V for P0 and in mV for P1"):
            starts(study, normalise)
    np.testing.assert_allclose(*starts(study, "person").reshape(2, -1), atol=1e-6)
    assert extract(make_windows(study, 10)[np.arange(6, 12)], "min").columns[0].unit == "mV"

    first, second = study.visits
    one_person = Study((first, replace(second, participant="P0", name="2")))
    with pytest.raises(InputError, match=r"in V for P0 and in mV for P0 \(visit 2\)"):
        starts(one_person, "person")
    np.testing.assert_allclose(*starts(one_person, "trial").reshape(2, -1), atol=1e-6)


def test_a_normalisation_without_meaning_is_refused():
    with pytest.raises(InputError, match="No trial has the role “baseline”"):
        starts(study_with([ramp()], trials=TRIALS[1:]), "baseline")
    with pytest.raises(InputError, match="against itself"):
        starts(study_with([ramp()]), "trial", window_s=None)


def test_a_visit_without_a_baseline_is_missing_with_a_reason():
    first, second = study_with([ramp()], [ramp()]).visits
    windows = make_windows(Study((first, replace(second, trials=TRIALS[1:]))), 10)
    (missing,) = extract(windows, "min", normalise="baseline").missing
    assert (missing.participant, missing.windows) == ("P1", 6)
    assert "normalise against" in missing.reason


def test_pieces_are_joined_and_absences_are_told_apart():
    flat = with_values(ramp(), np.ones(1000))
    study = study_with([ramp(50, 100), ramp(0, 30)], [flat], [])
    table = extract(make_windows(study, 10), "min")
    np.testing.assert_allclose(table.values[:6, 0], [20, np.nan, np.nan, 50, 60, 70])
    assert table.has_signal["other:x"].tolist() == (~np.isnan(table.values[:, 0])).tolist()
    assert [(m.participant, m.windows, m.reason[:19]) for m in table.missing] == [
        ("P0", 2, "The channel was not"),
        ("P1", 6, "The channel is flat"),
        ("P2", 6, "The channel was not"),
    ]


def test_slow_curves_join_pieces_on_the_visit_clock():
    study = study_with([ramp(50, 100), ramp(0.1, 30)])
    [level] = slow_curves(study, study.visits[0], "other:x", rate_hz=2)["level"]
    assert (level.start_s, level.rate_hz) == (0.5, 2)
    at = level.values[level.index_at(np.array([10.0, 40.0, 70.0]))]
    np.testing.assert_allclose(at, [10, np.nan, 70], atol=0.01)


def test_a_gap_in_one_piece_does_not_erase_the_slow_curve_of_another():
    holed = ramp(50, 100)
    holed = blank(holed, within(holed, [(60, 70)]))
    study = study_with([ramp(0, 80), holed])
    [level] = slow_curves(study, study.visits[0], "other:x")["level"]
    assert level.values[level.index_at(65)] == pytest.approx(65, abs=0.01)


def test_channels_are_named_in_words():
    keys = ["emg:emg_zygo", "eeg:fp1", "other:humidity", "other:respiration", "other"]
    labels = ["EMG zygo", "EEG Fp1", "Humidity", "Other respiration", "Other"]
    assert list(map(channel_label, keys)) == labels


def test_a_feature_is_withheld_from_a_window_that_is_too_short():
    study = simulate_study(1, 1, channels=["respiration"])
    table = extract(make_windows(study, 10), ["breathing_rate", "breath_interval_sd"])
    assert [column.feature.name for column in table.columns] == ["breathing_rate"]
    (withheld,) = table.withheld
    assert withheld.reason == "It needs a window of at least 30 s."


def test_unknown_names_are_refused_with_a_suggestion():
    windows = make_windows(study_with([ramp()]), 10)
    with pytest.raises(InputError, match="Did you mean tonic_mean"):
        extract(windows, "tonic_men")
    with pytest.raises(InputError, match=r"no channel “eda”\. Choose from: other:x"):
        extract(windows, {"eda": "mean"})
    with pytest.raises(InputError, match="no feature or set “nope”"):
        PreprocessSettings.parse({"features": "standard, nope"})


def test_no_windows_give_an_empty_table():
    assert extract(make_windows(study_with([ramp()]), 500), "statistics").values.shape == (0, 18)


def test_a_second_run_repeats_no_cleaning_and_an_edit_repeats_only_its_own(tmp_path, cleanings):
    workspace = Workspace(Cache(tmp_path), threads=2)
    study = simulate_study(3, 2, channels=["eda"])
    _, first = preprocess(study, PreprocessSettings(), workspace)
    _, again = preprocess(study, PreprocessSettings(), workspace)
    preprocess(study, PreprocessSettings(window_s=3, features=("all",)), workspace)
    assert len(cleanings) == 3
    np.testing.assert_array_equal(again.values, first.values)

    edited = replace(study.visits[0].signals[0], edits=Edits(artefacts=((60, 70),)))
    visits = (replace(study.visits[0], signals=(edited,)), *study.visits[1:])
    _, changed = preprocess(Study(visits), PreprocessSettings(), workspace)
    assert len(cleanings) == 4
    assert np.isnan(changed.values[0]).all()

    _, stricter = preprocess(study, PreprocessSettings(smallest_response_us=0.5), workspace)
    assert stricter["eda.response_rate"].sum() < first["eda.response_rate"].sum()
    np.testing.assert_array_equal(preprocess(study, PreprocessSettings())[1].values, first.values)


def test_a_changed_companion_is_not_served_from_the_cache(tmp_path):
    left, right = simulate_study(1, 1, channels=["eeg:F3", "eeg:F4"]).visits[0].signals
    before, after = (
        clean(right, [twin], Workspace(Cache(tmp_path))).curves["asymmetry"].values
        for twin in (left, with_values(left, left.values * 0.5))
    )
    assert np.nanmedian(after - before) == pytest.approx(np.log(4), rel=0.01)
