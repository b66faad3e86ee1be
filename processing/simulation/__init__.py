"""Simulated studies with a known truth, for the demo and for tests."""

from processing.simulation.study import ALL_CHANNELS, Simulation, simulate, simulate_study

__all__ = ["ALL_CHANNELS", "Simulation", "simulate", "simulate_study"]
