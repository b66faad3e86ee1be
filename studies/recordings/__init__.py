"""Stored signals and ratings, and the study that they make for processing."""
