"""Finding the longest reply that a server allows, from its refusals of longer ones."""

import re
from dataclasses import dataclass

from masksynth.llm.budget import SHORTEST_USEFUL_REPLY

_NUMBER = re.compile(r"(?<![\w.-])\d{1,3}(?:,\d{3})+(?!\w)|(?<![\w.-])\d{3,9}(?![\w-])")
_COUNTS_THE_PROMPT = re.compile(r"context|input|prompt|total|per min|model.len", re.I)


@dataclass(frozen=True)
class ReplyLimit:
    """A bound on tokens: those of the reply alone, or of prompt and reply together."""

    tokens: int
    counts_prompt: bool = False

    def for_prompt(self, prompt_tokens: int) -> int:
        if not self.counts_prompt:
            return self.tokens
        return max(self.tokens - prompt_tokens, SHORTEST_USEFUL_REPLY)


def shorter_limit(refusal: str, prompt_tokens: int, refused: int) -> ReplyLimit | None:
    """The bound that a server's refusal names, else half the `refused` limit.

    It is None once no useful reply would fit. `prompt_tokens` is a high estimate, so the smallest
    number above it is neither the prompt's length nor a total that was asked for.
    """
    counts_prompt = _COUNTS_THE_PROMPT.search(refusal) is not None
    numbers = (int(number.replace(",", "")) for number in _NUMBER.findall(refusal))
    bound = min((n for n in numbers if n > prompt_tokens), default=refused)
    named = ReplyLimit(bound, counts_prompt)
    if bound != refused and named.for_prompt(prompt_tokens) < refused:
        return named
    if refused // 2 < SHORTEST_USEFUL_REPLY:
        return None
    return ReplyLimit(refused // 2 + counts_prompt * prompt_tokens, counts_prompt)
