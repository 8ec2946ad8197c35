"""How a run ends, and who wrote its mask."""

from typing import Literal

from masksynth.llm.budget import Refusal

Stop = Literal["accepted", "exhausted", "provider_failed", "interrupted", "not_started"] | Refusal
Author = Literal["llm", "repair", "search"]


class Finished(Exception):
    """The run is over. Proposers let this pass."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self.stop = stop
