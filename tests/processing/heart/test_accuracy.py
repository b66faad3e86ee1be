"""Floors on public recordings. `python -m benchmarks.beats` gives the figures beside the peers'."""

import numpy as np
import pytest

from benchmarks.heart_references import (
    ecgs_with_pulse,
    labelled_ecgs,
    offsets_s,
    pulse_errors,
    read_lead,
    read_marks,
)
from processing.cleaning.beats import detect_beats
from processing.features.clean import clean


@pytest.mark.parametrize(("name", "records", "most"), [("mitdb", 22, 170), ("qtdb", 7, 2)])
def test_r_peaks_match_the_cardiologists(real_data, name, records, most):
    errors = [sum(ecg.errors(detect_beats(ecg.signal))) for ecg in labelled_ecgs(real_data(name))]
    assert len(errors) == records
    assert sum(errors) <= most


def test_pulses_match_the_simultaneous_ecg(real_data):
    pairs = ecgs_with_pulse(real_data("case-cardiac"), real_data("formats"))
    for (ecg, pulse), most in zip(pairs, (2, 2, 20, 21), strict=True):
        missed, false, error_ms = pulse_errors(pulse, detect_beats(pulse), detect_beats(ecg))
        assert missed + false <= most
        assert error_ms < 13


def test_p_and_t_waves_match_the_cardiologists(real_data):
    close = {"p": [], "t": []}
    for labels in real_data("qtdb").rglob("*.q1c"):
        ecg = read_lead(labels.with_suffix(".hea"))
        times, symbols = read_marks(labels, ecg.rate_hz)
        beats = clean(ecg).marks["beats"].values
        for wave, results in close.items():
            found = beats[f"{wave}_time_s"]
            results.extend(abs(offsets_s(times[symbols == wave], found[found > 0])) < 0.0405)
    assert np.mean(close["p"]) > 0.97
    assert np.mean(close["t"]) > 0.95


def test_rmssd_is_that_of_the_beats_labelled_normal(real_data):
    for record in ("101", "109", "116", "119", "230"):
        labels = next(real_data("mitdb").rglob(f"{record}.atr"))
        ecg = read_lead(labels.with_suffix(".hea"))
        times, symbols = read_marks(labels, ecg.rate_hz)
        beats = np.isin(symbols, list("NLAVFQ"))
        normal = np.where(np.isin(symbols, list("NL")), 1000 * times, np.nan)[beats]
        intervals = np.diff(normal)
        intervals[intervals > 1800] = np.nan  # record 101 has a beat too noisy to be labelled
        ours = np.diff(clean(ecg).marks["beats"].values["interval_ms"])
        ratio = np.sqrt(np.nanmean(ours**2) / np.nanmean(np.diff(intervals) ** 2))
        assert ratio == pytest.approx(1, abs=0.1), record
