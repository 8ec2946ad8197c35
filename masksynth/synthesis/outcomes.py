"""How a run ends, and who wrote its mask."""

from typing import Literal

from masksynth.llm.budget import Refusal

Stop = (
    Literal["accepted", "exhausted", "refused", "provider_failed", "interrupted", "not_started"]
    | Refusal
)
Author = Literal["llm", "repair", "search"]


class Finished(Exception):
    """Raised when the run is over. Proposers must not catch it."""

    def __init__(self, stop: Stop, error: str | None = None) -> None:
        super().__init__(stop)
        self.stop, self.error = stop, error
