"""Read-only links, reports, table exports and the HTTP API."""
