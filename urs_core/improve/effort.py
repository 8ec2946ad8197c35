"""How much searching is wanted."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """A search ends after `seconds` of wall time or `iterations` on each thread, if sooner.

    With no limit on the seconds, the same effort always gives the same routes. With a limit of 0,
    the search only completes a plan, and stops asking a slow checker after `completion_seconds`.
    """

    seconds: float = math.inf
    iterations: float = math.inf
    threads: int = 1
    seed: int = 0
    completion_seconds: float = math.inf

    def __post_init__(self) -> None:
        if min(self.seconds, self.iterations) == math.inf:
            raise ValueError("a search needs a limit on its seconds or its iterations")

    @property
    def is_nil(self) -> bool:
        return min(self.seconds, self.iterations) <= 0

    def left_in_words(self, spent: float) -> str:
        if self.iterations < math.inf:
            return f"{1 - spent:.0%} left"
        return f"{math.ceil((1 - spent) * self.seconds)} s left"
