"""How a candidate fails before any of its answers can be judged."""

from typing import Literal

Failure = Literal["refused", "error", "timeout", "too_costly"]


class CandidateError(Exception):
    """The candidate's own fault. The message is written for its author, human or model."""

    def __init__(self, verdict: Failure, message: str) -> None:
        super().__init__(verdict, message)
        self.verdict = verdict
        self.message = message

    def __str__(self) -> str:
        return self.message


class TooCostly(CandidateError):
    """A guide is past its allowance. `work` is the units that were counted, if any were."""

    def __init__(self, message: str, work: float | None = None) -> None:
        super().__init__("too_costly", message)
        self.args, self.work = (message, work), work
