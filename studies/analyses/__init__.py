"""Saved analyses: tests of differences and relations, and the trial table."""
