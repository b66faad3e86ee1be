"""Could the schedule alone give a score? The timing baseline, its test, and equal lengths."""
