"""Tokens, and what they cost."""

import math
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from masksynth.llm.names import ModelName

MILLION = 1_000_000
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
# Only stored runs have "namesake": a hosted model's list price, applied to another server by name.
PriceSource = Literal["given", "list", "namesake", "free"]
CostSource = Literal["stated", "unrecorded", "worst_case"] | PriceSource
RATES = ("input", "output", "cached", "cache_write")
_BYTES_PER_TOKEN = 4


class Usage(BaseModel):
    """One reply's tokens. Cached tokens are part of the input, reasoning part of the output.

    A count is None if the server did not give it.
    """

    model_config = ConfigDict(frozen=True)

    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None

    @classmethod
    def estimated(cls, prompt: str, reply: str) -> "Usage":
        """A rough count from the text alone. It misses any reasoning that the reply leaves out."""
        sent, received = (
            math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)
            for text in (prompt, reply)
        )
        return cls(input_tokens=sent, output_tokens=received)

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class Price(BaseModel):
    """Dollars per million tokens. Without a price of their own, cached tokens cost as input."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None
    source: PriceSource | None = None  # None in folders from before it was recorded

    def of(self, usage: Usage) -> float:
        """What `usage` costs, in dollars."""
        cached, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
        parts = [
            (max(0, usage.input_tokens - cached - written), self.input),
            (cached, self.cached),
            (written, self.cache_write),
            (usage.output_tokens, self.output),
        ]
        return sum(n * (self.input if rate is None else rate) for n, rate in parts) / MILLION


def listed_price(model: ModelName, at: datetime) -> Price | None:
    """What genai-prices lists for a served model, at its address and that time. It is offline."""
    import genai_prices

    places: list[dict[str, Any]] = [{"provider_api_url": model.url}]
    if not model.is_third_party:  # the provider's own address may be a proxy's
        places.append({"provider_id": model.provider})
    for place in places:
        try:
            found = genai_prices.calc_price(
                genai_prices.Usage(), model.name, genai_request_timestamp=at, **place
            )
        except LookupError:
            continue
        kinds = "input", "output", "cache_read", "cache_write"
        fresh, output, cached, written = (_rate(found.model_price, kind) for kind in kinds)
        if fresh is not None and output is not None:
            return Price(
                input=fresh, output=output, cached=cached, cache_write=written, source="list"
            )
    return None


def dearest_listed_price(model: ModelName) -> Price | None:
    """The list price at the dearest hour of the next day, which is what budgets reserve."""
    now = datetime.now(UTC)
    prices = filter(None, (listed_price(model, now + timedelta(hours=h)) for h in range(24)))
    return max(prices, key=lambda price: (price.output, price.input), default=None)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.4f}"


def _rate(prices: Any, kind: str) -> float | None:
    rate = getattr(prices, f"{kind}_mtok", None)
    # Dearer tiers start far above the length of any prompt sent here.
    return None if rate is None else float(getattr(rate, "base", rate))
