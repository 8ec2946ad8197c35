"""Solving instance files, and checking and drawing solutions."""

DEFAULT_TIME_LIMIT = 3.0  # seconds of improvement per instance
