from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values
from processing.errors import InputError
from processing.features.catalogue import choose
from processing.features.clean import clean
from processing.features.skin_responses import SCORES, score_events
from processing.kinds import Kind
from processing.signals import Edits, Signal
from processing.simulation.overlaps import SHAPES, plant_overlaps

TIMES_S = np.arange(600 * 20) / 20


def skin(onsets_s, amplitudes_us):
    after_s = (TIMES_S - np.array(onsets_s)[:, None]).clip(min=0)
    shapes = np.exp(-after_s / 4) - np.exp(-after_s / 0.75)
    values = 5 + np.array(amplitudes_us) @ shapes / shapes.max()
    return Signal("eda", Kind.EDA, "µS", 20, np.random.default_rng(0).normal(values, 0.002))


@pytest.mark.parametrize("a_minute", [2, 6, 12])
def test_the_phasic_mean_is_what_the_responses_add_to_the_level(a_minute):
    onsets_s = np.random.default_rng(a_minute).uniform(0, 600, 10 * a_minute)
    signal = skin(onsets_s, np.full(len(onsets_s), 0.5))
    (group,) = choose(Kind.EDA, ["phasic_mean"]).values()

    found = group.compute(clean(signal), np.array([0.0]), np.array([600.0]))

    assert found["phasic_mean"] == pytest.approx(signal.values.mean() - 5, rel=0.1)
    assert found["tonic_mean"] == pytest.approx(5, abs=0.06)


def phasic_mean(signal, level_us=0):
    return clean(with_values(signal, signal.values + level_us)).curves["phasic"].values.mean()


@pytest.mark.parametrize("a_minute", [0, 2])
def test_the_levels_own_peaks_are_not_phasic(a_minute):
    onsets_s = np.random.default_rng(0).uniform(0, 600, 10 * a_minute)
    signal = skin(onsets_s, [0.5] * len(onsets_s)) if a_minute else skin([0], [0])
    swells_us = 0.1 * np.sin(2 * np.pi * TIMES_S / 60)
    assert phasic_mean(signal, swells_us) == pytest.approx(signal.values.mean() - 5, abs=0.015)


def test_a_response_that_leaves_the_level_raised_is_still_phasic():
    step_us = 0.5 + 0.5 * np.tanh((TIMES_S - 301) / 0.5)
    signal = skin([100, 200], [0.5, 0.5])
    curves = clean(with_values(signal, signal.values + step_us)).curves
    assert curves["phasic"].values.max() == pytest.approx(1, abs=0.1)  # it decays while it rises
    assert curves["tonic"].values[330 * 20 :] == pytest.approx(6, abs=0.02)


@pytest.mark.parametrize("gaps_s", [(3, 6), (20, 40)])
@pytest.mark.parametrize("shape", [name for name in SHAPES if "two decays" not in name])
def test_the_phasic_mean_is_within_30_percent_for_any_single_decay(shape, gaps_s):
    planted = plant_overlaps(SHAPES[shape], gaps_s, seed=7)
    truth_us = np.mean(planted.signal.values - planted.tonic_us)
    assert phasic_mean(planted.signal) == pytest.approx(truth_us, rel=0.3)


@pytest.mark.parametrize("method", ["deconvolution", "trough-to-peak"])
def test_only_responses_that_begin_in_the_latency_window_count(method):
    cleaned = clean(skin([102, 200.4, 305], [0.5, 0.5, 0.5]))

    scores = score_events(cleaned, [100, 200, 300], method=method)

    assert list(scores) == [score.name for score in SCORES]
    assert scores["magnitude"] == pytest.approx([0.5, 0, 0], abs=0.02)
    assert scores["amplitude"] == pytest.approx([0.5, np.nan, np.nan], abs=0.02, nan_ok=True)
    assert scores["latency"] == pytest.approx([2, np.nan, np.nan], abs=0.2, nan_ok=True)
    assert scores["frequency"].tolist() == scores["count"].tolist() == [1, 0, 0]
    assert score_events(cleaned, [100.7], method=method)["frequency"] == 1  # begins after 1.3 s
    assert score_events(cleaned, [300], (1, 6), method)["frequency"] == 1


def test_a_small_response_on_the_fall_of_a_large_one_keeps_its_size():
    cleaned = clean(skin([102, 106], [1.5, 0.3]))

    assert score_events(cleaned, [100, 104])["magnitude"] == pytest.approx([1.5, 0.3], rel=0.1)
    assert score_events(cleaned, [104], method="trough-to-peak")["magnitude"] < 0.15


@pytest.mark.parametrize("rate_hz", [4, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_overlapping_responses_of_any_shape_are_recovered(shape, rate_hz):
    planted = plant_overlaps(SHAPES[shape], rate_hz=rate_hz, seed=7)

    scores = score_events(clean(planted.signal), planted.events_s)

    assert np.abs(scores["magnitude"] - planted.amplitudes_us).mean() < 0.035
    assert np.nanmedian(np.abs(scores["latency"] - planted.latencies_s)) < 0.4


def test_an_event_that_could_not_be_watched_is_missing_and_not_zero():
    signal = replace(skin([102], [0.5]), edits=Edits(artefacts=((203, 204),)))
    flat = with_values(signal, np.ones(len(TIMES_S)))

    for cleaned, events_s in ((clean(signal), [-3, 200, 597, 900]), (clean(flat), [100])):
        assert np.isnan(list(score_events(cleaned, events_s).values())).all()


def test_a_latency_window_that_runs_backwards_is_refused():
    with pytest.raises(InputError, match="latency window"):
        score_events(clean(skin([102], [0.5])), [100], (4, 1))
