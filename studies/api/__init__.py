"""The HTTP API and its personal tokens."""
