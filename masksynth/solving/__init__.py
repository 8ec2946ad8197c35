"""Solving instance files, and checking and drawing solutions."""

from enum import StrEnum

DEFAULT_TIME_LIMIT = 3.0  # seconds of improvement per instance
MOST_THREADS = 256


class StartChoice(StrEnum):
    """Where the routes come from that the search begins with."""

    URS = "urs"
    INSERTION = "insertion"
