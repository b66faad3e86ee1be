from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from processing.cleaning.gaps import with_values, within
from processing.features.catalogue import choose
from processing.features.clean import clean
from processing.features.settings import CleaningSettings
from processing.kinds import Kind
from processing.signals import Edits, Signal
from processing.simulation import simulate
from processing.simulation.body import RESPONSE_RISE_S, Faults


def recording(rate_hz=16, **choices):
    simulation = simulate(1, 8, channels=["eda"], rate_hz=rate_hz, **choices)
    return simulation.study.visits[0].signals[0], simulation.truth["P01"]


def peaks_s(signal, **settings):
    return clean(signal, settings=CleaningSettings(**settings)).marks["responses"].times_s


@pytest.mark.parametrize("rate_hz", [4, 20, 1000])
def test_planted_responses_are_recovered(rate_hz):
    signal, truth = recording(rate_hz)
    found = clean(signal).marks["responses"]
    distance_s = np.abs(found.times_s[:, None] - truth.response_onsets_s - RESPONSE_RISE_S)
    assert (distance_s.min(axis=0) < 0.6).mean() > 0.95
    # A response on the falling flank of another peaks early; none is planted within 3.5 s of one.
    assert (distance_s.min(axis=1) < 1).all()
    planted = truth.response_amplitudes_us[distance_s.argmin(axis=1)]
    assert np.median(found.values["amplitude"] / planted) == pytest.approx(1, abs=0.12)
    assert np.median(found.values["rise_time_s"]) == pytest.approx(RESPONSE_RISE_S, abs=0.3)


def test_one_large_artefact_hides_no_small_response():
    signal, _ = recording()
    spoiled = with_values(signal, np.where(within(signal, [(20, 22)]), 5000, signal.values))
    before, after = peaks_s(signal), peaks_s(spoiled)
    np.testing.assert_allclose(after[after > 30], before[before > 30], atol=0.01)
    assert clean(spoiled).signal.values.max() < signal.values.max() + 0.1
    assert clean(spoiled).reason() == "Sudden jump"


def test_a_lifted_electrode_is_repaired_and_is_no_response():
    signal, _ = recording(faults=Faults(contact_losses=((100, 103),)))
    cleaned = clean(signal)
    (span,) = cleaned.flags
    assert 98 < span.start_s < 100 < 103 < span.end_s < 105
    assert cleaned.signal.values.min() > 0.8 * np.median(signal.values)
    assert not np.any((peaks_s(signal) > 100) & (peaks_s(signal) < 105))
    assert cleaned.score(100, 103) == 0
    assert cleaned.score(110, 200) == 1


@pytest.mark.parametrize("rate_hz", [4, 100])
def test_noise_alone_makes_no_responses_or_artefacts(rate_hz):
    noise = np.random.default_rng(1).normal(0.5, 0.05, 600 * rate_hz)
    cleaned = clean(Signal("eda", Kind.EDA, "µS", rate_hz, noise))
    assert len(cleaned.marks["responses"]) <= 1
    assert len(cleaned.marks["deconvolved"]) <= 1
    assert cleaned.score() > 0.99


def test_noise_on_a_creeping_level_makes_no_responses():
    values = np.random.default_rng(2).normal(np.linspace(3, 9, 12_000), 0.01)
    assert len(peaks_s(Signal("eda", Kind.EDA, "µS", 20, values))) <= 1


def test_a_large_slow_response_is_kept_whole():
    values = 10 + 2 * np.tanh((np.arange(1200) / 20 - 30) / 2)
    found = clean(Signal("eda", Kind.EDA, "µS", 20, values)).marks["responses"]
    assert found.values["amplitude"] == pytest.approx([4], rel=0.05)


def test_the_smallest_response_is_a_setting():
    signal, truth = recording()
    large = np.count_nonzero(truth.response_amplitudes_us > 0.45)
    assert 0 < len(peaks_s(signal, smallest_response_us=0.4)) < len(peaks_s(signal))
    assert len(peaks_s(signal, smallest_response_us=0.4)) >= large * 0.8


def test_uncalibrated_counts_give_the_same_responses():
    signal, _ = recording()
    counts = replace(with_values(signal, signal.values * 3000), unit="")
    assert len(peaks_s(counts)) == pytest.approx(len(peaks_s(signal)), abs=1)


def test_a_signal_without_its_level_gives_the_same_responses():
    signal, _ = recording()
    centred = with_values(signal, signal.values - signal.values.mean())
    assert not clean(centred).flags
    np.testing.assert_allclose(peaks_s(centred), peaks_s(signal), atol=0.01)


def test_a_span_marked_as_artefact_holds_no_response():
    signal, _ = recording()
    found = peaks_s(replace(signal, edits=Edits(artefacts=((60, 200),))))
    assert np.any((peaks_s(signal) > 60) & (peaks_s(signal) < 200))
    assert not np.any((found > 60) & (found < 200))


@pytest.mark.parametrize("rate_hz", [4, 50])
def test_the_wavelet_parts_slow_from_fast(rate_hz):
    times = np.arange(1200 * rate_hz) / rate_hz
    slow, fast = 6 + np.sin(2 * np.pi * times / 600), 0.2 * np.sin(2 * np.pi * times / 6)
    cleaned = clean(Signal("eda", Kind.EDA, "µS", rate_hz, slow + fast))

    start_s, end_s = np.array([0.0]), np.array([300.0])
    (group,) = set(choose(Kind.EDA, ["wavelet"]).values())
    assert {name: row[0] for name, row in group.compute(cleaned, start_s, end_s).items()} == {
        "wavelet_phasic_crossings": pytest.approx(100, abs=3),
        "wavelet_phasic_sd": pytest.approx(fast.std(), rel=0.05),
        "wavelet_tonic_mean": pytest.approx(slow[times < 300].mean(), abs=0.01),
        "wavelet_tonic_sd": pytest.approx(slow[times < 300].std(), rel=0.05),
        "wavelet_tonic_amplitude": pytest.approx(1, rel=0.1),
    }


def test_laboratory_recordings_lose_no_sample_and_respond_at_a_usual_rate(real_data):
    files = sorted(real_data("case-eda").rglob("physiological/sub_*.csv"))
    assert len(files) == 30
    for path in files:
        values = pl.read_csv(path, columns=["gsr"], schema_overrides={"gsr": pl.Float32})["gsr"]
        cleaned = clean(Signal("gsr", Kind.EDA, "µS", 20, values.to_numpy()))
        assert not np.isnan(cleaned.signal.values).any()
        assert 0.5 < len(cleaned.marks["responses"]) / cleaned.signal.duration_s * 60 < 10
