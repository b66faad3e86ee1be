"""Amari's field equations, integrated together with their derivatives by every parameter.

At each site q of the field, with f the logistic function and s_k the k-th signal:

    tau_u du_k/dt = -u_k + s_k, where s_k reaches only the site of the present quality
    tau_i di/dt   = -i + h + sum_k w_k u_k + w_m m + w_e f(i) - w_x (mean f(i) at other sites)
    tau_m dm/dt   = -m + f(i)

With one site these are the three neurons.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from processing.signals import Floats, Ints

STEP_S = 0.5
SHORTEST_TIME_CONSTANT_S = 2 * STEP_S

# Places in `Field.vector`. Then come h, the first i, and each input's weight, for every site.
_RATE_U, _RATE_I, _RATE_M, _EXCITATION, _MEMORY, _INHIBITION, _SITES = range(7)
_Size = tuple[tuple[int, ...], tuple[int, ...]]  # as long as the sites, and as the layers


@dataclass(frozen=True, eq=False)
class Field:
    input_s: float
    intensity_s: float
    memory_s: float
    excitation: float
    memory_weight: float
    inhibition: float
    resting: Floats  # h, by site
    start: Floats  # i when the field starts, by site; m starts at f(i), and u at zero
    weights: Floats  # inputs by sites

    @property
    def vector(self) -> Floats:
        rates = 1 / np.array([self.input_s, self.intensity_s, self.memory_s])
        couplings = [self.excitation, self.memory_weight, self.inhibition]
        return np.concatenate([rates, couplings, self.resting, self.start, self.weights.ravel()])


class Drive(NamedTuple):
    """What the field is given over one unbroken stretch, a row for each step."""

    signals: Floats  # steps by inputs, each held through its step
    sites: Ints


class Layers(NamedTuple):
    """The state at the end of each step."""

    inputs: Floats  # steps by inputs by sites
    intensity: Floats  # f(i), steps by sites
    memory: Floats


def simulate(field: Field, drive: Drive, step_s: float = STEP_S) -> Layers:
    sites = len(field.resting)
    states = np.empty((len(drive.sites), (2 + len(field.weights)) * sites))
    _run(field.vector, sites, drive, step_s, np.array([len(states)], float), states)
    layers = states.reshape(len(states), -1, sites)
    return Layers(layers[:, 2:], 1 / (1 + np.exp(-layers[:, 0])), layers[:, 1])


def running_totals(vector: Floats, sites: int, drive: Drive, marks: Floats) -> Floats:
    """The output summed over steps up to each rising mark, then its derivatives by `vector`."""
    return _run(vector, sites, drive, STEP_S, marks, np.empty((0, 0)))


def _run(
    vector: Floats, sites: int, drive: Drive, step_s: float, marks: Floats, states: Floats
) -> Floats:
    # A tuple's length is part of its type, so each size of field gets its loops unrolled.
    size = ((0,) * sites, (0,) * (2 + drive.signals.shape[1]))
    return np.asarray(_integrate(vector, size, *drive, step_s, marks, states))


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _integrate(
    p: Floats, size: _Size, signals: Floats, at: Ints, step_s: float, marks: Floats, states: Floats
) -> Floats:
    """Heun's method. Rows are i, m and each u, by site; columns, a value and its derivatives."""
    sites = len(size[0])
    rows = len(size[1]) * sites
    width = 1 + _SITES + rows
    state, ahead = np.zeros((rows, width)), np.zeros((rows, width))
    slope, slope_ahead = np.zeros((rows, width)), np.zeros((rows, width))
    firing, firing_ahead = np.zeros((sites, width)), np.zeros((sites, width))
    everywhere, output, total = np.zeros(width), np.zeros(width), np.zeros(width)
    totals = np.zeros((len(marks), width))
    for site in range(sites):
        state[site, 0] = p[_SITES + sites + site]
        state[site, 1 + _SITES + sites + site] = 1
    _fire(state, firing)
    for site in range(sites):
        for c in range(width):
            state[sites + site, c] = firing[site, c]

    mark = 0
    for step in range(len(at)):
        site = at[step]
        _slopes(p, state, firing, signals, step, site, everywhere, slope)
        for row in range(rows):
            for c in range(width):
                ahead[row, c] = state[row, c] + step_s * slope[row, c]
        _fire(ahead, firing_ahead)
        _slopes(p, ahead, firing_ahead, signals, step, site, everywhere, slope_ahead)
        for row in range(rows):
            for c in range(width):
                state[row, c] += step_s / 2 * (slope[row, c] + slope_ahead[row, c])
        for c in range(width):
            output[c] = firing[site, c] / 2
        _fire(state, firing)
        for c in range(width):
            output[c] += firing[site, c] / 2
            total[c] += output[c]
        if len(states):
            for row in range(rows):
                states[step, row] = state[row, 0]
        while mark < len(marks) and marks[mark] <= step + 1:
            for c in range(width):
                totals[mark, c] = total[c] - (step + 1 - marks[mark]) * output[c]
            mark += 1
        if mark == len(marks):
            break
    return totals


@njit(forceinline=True, error_model="numpy", fastmath=True)
def _fire(state: Floats, firing: Floats) -> None:
    for site in range(len(firing)):
        f = 1 / (1 + math.exp(-state[site, 0]))
        for c in range(firing.shape[1]):
            firing[site, c] = f * (1 - f) * state[site, c]
        firing[site, 0] = f


@njit(forceinline=True, error_model="numpy", fastmath=True)
def _slopes(
    p: Floats,
    state: Floats,
    firing: Floats,
    signals: Floats,
    step: int,
    present: int,
    everywhere: Floats,
    slope: Floats,
) -> None:
    sites, width = firing.shape
    rate_u, rate_i, rate_m = p[_RATE_U], p[_RATE_I], p[_RATE_M]
    excitation, memory, inhibition = p[_EXCITATION], p[_MEMORY], p[_INHIBITION]
    each_other = 1 / (sites - 1) if sites > 1 else 0.0
    for c in range(width):
        everywhere[c] = firing[0, c]
    for site in range(1, sites):
        for c in range(width):
            everywhere[c] += firing[site, c]

    for i in range(sites):
        m = sites + i
        for c in range(width):
            others = each_other * (everywhere[c] - firing[i, c])
            feedback = excitation * firing[i, c] + memory * state[m, c] - inhibition * others
            slope[i, c] = rate_i * (feedback - state[i, c])
            slope[m, c] = rate_m * (firing[i, c] - state[m, c])
        slope[i, 0] += rate_i * p[_SITES + i]
        for k in range(len(state) // sites - 2):
            u = (2 + k) * sites + i  # also the place of its weight after _SITES
            gap = (signals[step, k] if i == present else 0.0) - state[u, 0]
            slope[u, 0] = rate_u * gap
            slope[u, 1 + _RATE_U] = gap - rate_u * state[u, 1 + _RATE_U]
            slope[i, 0] += rate_i * p[_SITES + u] * state[u, 0]
            slope[i, 1 + _RATE_U] += rate_i * p[_SITES + u] * state[u, 1 + _RATE_U]
            slope[i, 1 + _SITES + u] += rate_i * state[u, 0]
        slope[i, 1 + _RATE_I] += slope[i, 0] / rate_i
        slope[i, 1 + _EXCITATION] += rate_i * firing[i, 0]
        slope[i, 1 + _MEMORY] += rate_i * state[m, 0]
        slope[i, 1 + _INHIBITION] -= rate_i * each_other * (everywhere[0] - firing[i, 0])
        slope[i, 1 + _SITES + i] += rate_i
        slope[m, 1 + _RATE_M] += firing[i, 0] - state[m, 0]
