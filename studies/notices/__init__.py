"""Telling people that their long job has ended."""
