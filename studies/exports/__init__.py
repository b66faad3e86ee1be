"""Tidy tables and BIDS, for other tools to read."""
