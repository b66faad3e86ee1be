"""Version 1 of the HTTP API. Nothing here is imported before its first request."""
