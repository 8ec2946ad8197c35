"""Fronts of two objectives: two costs, or total length against the longest route."""

DEFAULT_WEIGHTS = 101
MOST_WEIGHTS = 1001
