"""How a candidate fails before any of its answers can be judged."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Failure = Literal["refused", "error", "timeout"]
_WARNING_FILTERS = threading.Lock()  # they are global, and runs may share a process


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


@contextmanager
def compiling() -> Iterator[None]:
    """Turn what Python says of a candidate's source into CandidateError."""
    try:
        # A stray backslash in a docstring is no cause for a warning on the user's terminal.
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            yield
    except SyntaxError as error:
        raise CandidateError("error", f"line {error.lineno}: SyntaxError: {error.msg}") from None
    except ValueError as error:  # a NUL byte or a lone surrogate
        raise CandidateError("error", f"the code is not Python source: {error}") from None
    except (RecursionError, MemoryError):
        raise CandidateError("refused", "the code is nested too deeply") from None
