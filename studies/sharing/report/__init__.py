"""The report: one HTML file with the results of chosen runs, and how they were made."""
