"""Read-only links and the report."""
