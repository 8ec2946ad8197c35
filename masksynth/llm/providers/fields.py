"""Reading the JSON of an answer, in which compatible servers leave out or null any part."""

from typing import Any

from pydantic import ValidationError

from masksynth.llm.prices import Usage
from masksynth.llm.providers.base import storable

_DEAREST_REPLY = 1e6  # dollars; a larger figure is no cost


def dig(value: Any, *path: str | int) -> Any:
    """`value[path[0]][path[1]]...`, or None."""
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def text_of(content: Any) -> str:
    """A string, or the text blocks of a list, as text that can be stored."""
    if isinstance(content, list):
        return "".join(text_of(dig(b, "text")) for b in content if dig(b, "type") == "text")
    return storable(content) if isinstance(content, str) else ""


def usage_of(**counts: Any) -> Usage | None:
    """The counts as a `Usage`, or None if they are missing or impossible, as a prompt of 0 is."""
    try:
        usage = Usage(**{name: count for name, count in counts.items() if count is not None})
    except ValidationError:
        return None
    return usage if usage.input_tokens else None


def stated_cost(usage: Any) -> float | None:
    """The dollars that a reply's `usage` says it cost, under the names that gateways use."""
    paths = ("cost",), ("cost", "total_cost"), ("estimated_cost",)
    cost = next(filter(_is_cost, (dig(usage, *path) for path in paths)), None)
    if dig(usage, "is_byok") is True:
        # With the user's own key at OpenRouter, `cost` is only the fee. Otherwise it is the whole.
        upstream = dig(usage, "cost_details", "upstream_inference_cost")
        cost = (cost or 0) + upstream if _is_cost(upstream) else None
    return None if cost is None else float(cost)


def _is_cost(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < _DEAREST_REPLY
