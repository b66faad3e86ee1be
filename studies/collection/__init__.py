"""Collecting ratings from participants in the browser."""
