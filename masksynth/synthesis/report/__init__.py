"""A run's report: one HTML file with no script, and nothing to fetch."""
