import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.alignment.markers import align_by_markers
from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.kinds import Kind
from processing.signals import Event, Signal
from processing.triggers import trigger_events


def marks(times_s, labels=None):
    return [Event(float(t), labels[n] if labels else "x") for n, t in enumerate(times_s)]


@pytest.mark.parametrize("seed", range(5))
def test_three_simulated_devices_align_within_one_sample_of_the_slowest(seed):
    rng = np.random.default_rng(seed)
    pulses_s = 60 + np.cumsum(rng.uniform(100, 500, 24))  # about two hours: 0.7 s of drift
    visit_s = np.linspace(0, pulses_s[-1] + 60, 50)
    errors_s = []
    for rate_hz, truth in [
        (256, Placement(-31.7, 100)),
        (64, Placement(12.345, -100)),
        (4, Placement(47.9, 100)),
    ]:
        true_s = truth.to_visit(np.arange(int(visit_s[-1] * rate_hz)) / rate_hz)
        line = rng.normal(0, 0.2, len(true_s))
        for onset_s in np.delete(pulses_s, rng.choice(24, 3, replace=False)):
            line[slice(*np.searchsorted(true_s, [onset_s, onset_s + 2]))] += 5
        signal = Signal("sync", Kind.TRIGGER, "V", rate_hz, line)

        fit = align_by_markers(trigger_events(signal), marks(pulses_s))

        assert (len(fit.matches), fit.unmatched_in_reference) == (21, 3)
        assert fit.placement.drift_ppm == pytest.approx(truth.drift_ppm, abs=25)
        assert fit.placement.place_signal(signal).times_s[-1] == pytest.approx(true_s[-1], abs=0.25)
        errors_s.append(fit.placement.to_visit(truth.to_file(visit_s)) - visit_s)
    assert np.abs(errors_s).max() < 0.25
    assert np.ptp(errors_s, axis=0).max() < 0.25


@given(st.integers(0, 2**32), st.floats(-1e5, 1e5), st.floats(-500, 500), st.integers(12, 300))
def test_missing_and_extra_markers_do_not_move_the_fit(seed, offset_s, drift_ppm, count):
    rng, truth = np.random.default_rng(seed), Placement(offset_s, drift_ppm)
    file_s = np.cumsum(rng.uniform(5, 90, count))

    def spoil(times_s):
        extra_s = rng.uniform(times_s[0], times_s[-1], count // 6)
        kept_s = rng.permutation(times_s)[count // 6 :]
        return marks(np.r_[kept_s + rng.normal(0, 0.002, len(kept_s)), extra_s])

    fit = align_by_markers(spoil(file_s), spoil(truth.to_visit(file_s)))
    assert fit.placement.to_visit(file_s) == pytest.approx(truth.to_visit(file_s), abs=0.02)


@given(st.integers(0, 2**32), st.integers(6, 200))
def test_unrelated_markers_are_refused(seed, count):
    first, second = np.cumsum(np.random.default_rng(seed).uniform(5, 90, (2, count)), axis=1)
    with pytest.raises(InputError):
        align_by_markers(marks(first), marks(second))


@given(st.floats(-1e6, 1e6), st.floats(-1000, 1000), st.floats(0, 1e5))
def test_a_placement_can_be_undone(offset_s, drift_ppm, time_s):
    placement = Placement(offset_s, drift_ppm)
    assert placement.to_file(placement.to_visit(time_s)) == pytest.approx(time_s, abs=1e-6)


def test_evenly_spaced_markers_with_one_end_missing_need_labels():
    times_s, labels = np.arange(10) * 30.0, list("abcdefghij")
    with pytest.raises(InputError, match="more than one way"):
        align_by_markers(marks(times_s[1:]), marks(times_s + 5))
    fit = align_by_markers(marks(times_s[1:], labels[1:]), marks(times_s + 5, labels))
    assert fit.placement.offset_s == pytest.approx(5)
    assert "evenly spaced" in align_by_markers(marks(times_s), marks(times_s + 5)).notes[0]


def test_two_distant_markers_give_drift_and_two_close_ones_do_not():
    far = align_by_markers(marks([0, 3000]), marks([10, 3010.3]))
    assert (far.placement.offset_s, far.placement.drift_ppm) == pytest.approx((10, 100))
    near = align_by_markers(marks([0, 20]), marks([10, 30.01]))
    assert near.placement.drift_ppm == 0
    assert [match.residual_s for match in near.matches] == pytest.approx([-0.005, 0.005])


def test_one_marker_needs_exactly_one_partner():
    assert align_by_markers(marks([3]), marks([10])).placement == Placement(7, 0)
    with pytest.raises(InputError, match="more than one way"):
        align_by_markers(marks([3]), marks([10, 50]))
    with pytest.raises(InputError, match="no markers"):
        align_by_markers([], marks([10]))
