"""Runs of a method: their frozen inputs, jobs and stored results."""
