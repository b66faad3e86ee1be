"""Preprocessing, signal review and exclusions."""
