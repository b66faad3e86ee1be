"""Putting recordings on a visit's clock, and finding the trials in them."""
