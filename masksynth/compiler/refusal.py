"""The error that sends a checker back to the interpreter."""

from typing import NamedTuple


class Place(NamedTuple):
    """A line of the user's code."""

    file_name: str
    line: int


class NotCompilable(Exception):
    """A checker that must be called in Python. The message names the file, the line and why."""

    def __init__(self, place: Place, reason: str) -> None:
        super().__init__(place, reason)
        self.place, self.reason = place, reason

    def __str__(self) -> str:
        return f"{self.place.file_name}: line {self.place.line}: {self.reason}"
