"""How a candidate fails before any of its answers can be judged."""

from typing import Literal

Failure = Literal["refused", "error", "timeout"]


class CandidateError(Exception):
    """The candidate's own fault. The message is written for its author, human or model."""

    def __init__(self, verdict: Failure, message: str) -> None:
        super().__init__(verdict, message)
        self.verdict = verdict
        self.message = message

    @property
    def outcome(self) -> str:
        """The verdict, or a guide's more exact word for it."""
        return "too_costly" if isinstance(self, TooCostly) else self.verdict

    def __str__(self) -> str:
        return self.message


class TooCostly(CandidateError):
    """A guide is refused for its work. `work` is the units that were counted, if any were."""

    def __init__(self, message: str, work: float | None = None) -> None:
        super().__init__("refused", message)
        self.args, self.work = (message, work), work
