"""What a request is charged, whether or not its server says what it used."""

from datetime import UTC, datetime

from masksynth.llm.budget import tokens_to_reserve
from masksynth.llm.names import parse_model
from masksynth.llm.prices import CostSource, Usage, listed_price
from masksynth.llm.providers.base import Completion, RequestFailure
from masksynth.llm.settings import DEFAULT_REPLY_TOKENS, Connection

_UNSEEN_TOKENS = 4096  # allowed for reasoning that nobody asked for and the server does not show
_NOTHING = Usage(input_tokens=0, output_tokens=0, cached_tokens=0, reasoning_tokens=0)


def cost_of(
    connection: Connection, usage: Usage | None, stated: float | None = None
) -> tuple[float | None, CostSource | None]:
    """The dollars of a request that has just ended, and where that figure comes from."""
    if stated is not None:
        return stated, "stated"
    price = connection.price
    if price and price.source == "list":  # it may depend on the hour
        price = listed_price(parse_model(connection.llm), datetime.now(UTC)) or price
    if price and usage:
        return price.of(usage), price.source
    return None, None


def worst_case(prompt_tokens: int, reply_limit: int) -> Usage:
    return Usage(input_tokens=prompt_tokens, output_tokens=reply_limit)


def without_usage(
    connection: Connection, completion: Completion, prompt_tokens: int, reply_limit: int
) -> Usage:
    """What budgets are charged for a reply of unknown size, which may hide reasoning.

    The default limit is far above most replies, and one of them would use up a small budget.
    """
    is_plain = not connection.effort and connection.reply_tokens == DEFAULT_REPLY_TOKENS
    if is_plain and completion.finish_reason not in ("length", "refusal"):
        seen = tokens_to_reserve(completion.reasoning + completion.text)
        reply_limit = min(reply_limit, max(seen, _UNSEEN_TOKENS))
    return worst_case(prompt_tokens, reply_limit)


def as_refusal(failure: RequestFailure) -> Completion:
    """The empty reply to a prompt that the server refused. It is free unless the model began."""
    if failure.billed:
        return Completion("", "refusal", failure.usage)
    return Completion("", "refusal", _NOTHING, stated_cost=0.0)
