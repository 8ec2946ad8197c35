"""Solving instance files, and checking and drawing solutions."""

from enum import StrEnum

DEFAULT_TIME_LIMIT = 3.0  # seconds of improvement per instance
MOST_THREADS = 256
DEFAULT_WORK = 500  # units that a step of a guide may take
NO_GUIDE = "none"


class StartChoice(StrEnum):
    """Where the routes come from that the search begins with."""

    URS = "urs"
    INSERTION = "insertion"
