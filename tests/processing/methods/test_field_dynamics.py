import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime
from scipy.special import expit

from processing.methods.dynamic_field.dynamics import STEP_S, Drive, running_totals, simulate
from processing.methods.dynamic_field.fitting import Shape, Spans, fit_field
from processing.methods.dynamic_field.model import FieldModel


def random_field(rng, inputs, sites):
    shared = [*np.log([2.0, 6.0, 25.0]), 2.5, 0.6, 0.8, -0.7]
    free = np.append(shared, rng.normal(size=(1 + inputs) * sites))
    return Shape(inputs, sites, restarts=True, longest_s=300).field(free)


def random_drive(rng, steps, inputs, sites, held=8):
    return Drive(
        np.repeat(rng.exponential(size=(steps // held, inputs)) - 1, held, axis=0),
        np.repeat(rng.integers(sites, size=steps // (5 * held)), 5 * held),
    )


def solver_solution(field, drive):
    inputs, sites = field.weights.shape

    def slopes(_, state, signal, present):
        i, m, *u = state.reshape(-1, sites)
        kernel = (1 - np.eye(sites)) * -field.inhibition / max(sites - 1, 1)
        kernel += np.eye(sites) * field.excitation
        given = (field.weights * u).sum(axis=0) + field.memory_weight * m
        return np.concatenate(
            [
                (-i + field.resting + given + kernel @ expit(i)) / field.intensity_s,
                (-m + expit(i)) / field.memory_s,
                (np.outer(signal, np.eye(sites)[present]) - u).ravel() / field.input_s,
            ]
        )

    states = [np.concatenate([field.start, expit(field.start), np.zeros(inputs * sites)])]
    for held in zip(*drive, strict=True):
        states.append(solve_ivp(slopes, (0, STEP_S), states[-1], args=held, rtol=1e-9).y[:, -1])
    return np.array(states[1:]).reshape(len(drive.sites), -1, sites)


@pytest.mark.parametrize(("inputs", "sites"), [(1, 1), (3, 4)])
def test_matches_an_ode_solver_and_converges_at_second_order(inputs, sites):
    rng = np.random.default_rng(1)
    field, drive = random_field(rng, inputs, sites), random_drive(rng, 200, inputs, sites)
    exact = solver_solution(field, drive)
    layers = simulate(field, drive)
    error = np.abs(layers.intensity - expit(exact[:, 0])).max()
    assert error < 3e-3
    np.testing.assert_allclose(layers.memory, exact[:, 1], atol=1e-3)
    np.testing.assert_allclose(layers.inputs, exact[:, 2:], rtol=0.02, atol=0.02)

    finer = simulate(field, Drive(*(np.repeat(part, 10, axis=0) for part in drive)), STEP_S / 10)
    assert np.abs(finer.intensity[9::10] - expit(exact[:, 0])).max() < error / 50


@given(st.integers(0, 1000), st.sampled_from([(0, 1), (1, 1), (3, 4)]))
def test_derivatives_match_finite_differences(seed, size):
    inputs, sites = size
    rng = np.random.default_rng(seed)
    vector = random_field(rng, inputs, sites).vector
    drive, marks = random_drive(rng, 120, inputs, sites), np.sort(rng.uniform(0, 120, 6))
    numerical = approx_fprime(vector, lambda p: running_totals(p, sites, drive, marks)[:, 0])
    found = running_totals(vector, sites, drive, marks)[:, 1:]
    np.testing.assert_allclose(found, numerical, rtol=1e-3, atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([1, 2]))
def test_without_input_or_restart_the_field_stays_at_rest(seed, sites):
    shape = Shape(0, sites, restarts=False, longest_s=300)
    field = shape.field(np.random.default_rng(seed).uniform(*shape.bounds))
    layers = simulate(field, Drive(np.empty((20, 0)), np.zeros(20, int)))
    assert np.ptp(layers.intensity, axis=0).max() < 1e-9


@given(st.integers(0, 1000))
def test_the_fastest_allowed_fields_stay_stable(seed):
    rng = np.random.default_rng(seed)
    shape = Shape(3, 4, restarts=True, longest_s=300)
    free = np.where(rng.random(len(shape.bounds[0])) < 0.5, *shape.bounds)
    free[:3] = shape.bounds[0][:3]
    memory = simulate(shape.field(free), random_drive(rng, 400, 3, 4)).memory
    assert memory.min() > -1e-9
    assert memory.max() < 1 + 1e-9


def test_a_window_is_the_mean_of_the_output_at_its_quality():
    rng = np.random.default_rng(0)
    field, drive = random_field(rng, 1, 2), random_drive(rng, 120, 1, 2)
    intensity = simulate(field, drive).intensity[:, drive.sites[50]]
    spans = Spans([drive], np.array([0]), np.array([44.0]), np.array([60.0]))
    assert spans.means(field)[0, 0] == pytest.approx(np.trapezoid(intensity[43:60]) / 16)


@pytest.mark.parametrize("times_s", [(2, 8, 60), (1.5, 20, 120), (4, 12, 40)])
def test_recovers_known_parameters_from_noisy_ratings(times_s):
    rng = np.random.default_rng(2)
    shape = Shape(1, 1, restarts=False, longest_s=300)
    true = shape.field(np.array([*np.log(times_s), 2.8, 0.7, 0, 0, -0.4, 2.0]))
    drives = [random_drive(rng, 4000, 1, 1) for _ in range(6)]
    starts = np.tile(np.arange(0.0, 4000, 4), 6)
    spans = Spans(drives, np.repeat(np.arange(6), 1000), starts, starts + 4)
    ratings = spans.means(true)[:, 0] + rng.normal(0, 0.01, len(starts))

    found = shape.field(fit_field(shape, spans.means, ratings))

    for name in ("input_s", "intensity_s", "memory_s", "memory_weight", "weights", "resting"):
        assert getattr(found, name) == pytest.approx(getattr(true, name), rel=0.1), name
    assert found.excitation == pytest.approx(true.excitation, abs=0.2)


def test_a_quality_that_was_not_fitted_gets_the_mean_of_the_others():
    free = np.array([0, 1, 2, 1, 0.5, 0, 0, -1, 2, 0.5, 1.5], float)
    model = FieldModel(Shape(1, 2, False, 300), free, ["calm", "fear"], 1, 9)
    field = model.field(["fear", "joy"])
    assert field.start.tolist() == [2, 0.5]
    assert field.weights.tolist() == [[1.5, 1]]
