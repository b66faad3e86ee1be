"""Stored files and the one response that serves them."""
