"""Simulated studies with a known truth, for the demo and for tests. No real person is behind them."""

from processing.simulation.study import ALL_CHANNELS, Simulation, simulate, simulate_study

__all__ = ["ALL_CHANNELS", "Simulation", "simulate", "simulate_study"]
