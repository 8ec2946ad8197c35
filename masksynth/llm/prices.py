"""Tokens, and what they cost."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

MILLION = 1_000_000
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Usage(BaseModel):
    """One reply's tokens. Cached tokens are part of the input, reasoning part of the output."""

    model_config = ConfigDict(frozen=True)

    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cached_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0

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

    def of(self, usage: Usage) -> float:
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        parts = [
            (fresh, self.input),
            (usage.cached_tokens, self.cached),
            (usage.cache_write_tokens, self.cache_write),
            (usage.output_tokens, self.output),
        ]
        return sum(n * (self.input if rate is None else rate) for n, rate in parts) / MILLION


def listed_price(model: str) -> Price | None:
    """The list price that genai-prices has for this name, looked up offline."""
    import genai_prices

    for provider in (None, "openai", "anthropic"):
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider)
        except LookupError:
            continue
        kinds = "input", "output", "cache_read", "cache_write"
        fresh, output, cached, written = (_rate(found.model_price, kind) for kind in kinds)
        if fresh is not None and output is not None:
            return Price(input=fresh, output=output, cached=cached, cache_write=written)
    return None


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.4f}"


def _rate(prices: Any, kind: str) -> float | None:
    rate = getattr(prices, f"{kind}_mtok", None)
    # Dearer tiers start far above the length of any prompt sent here.
    return None if rate is None else float(getattr(rate, "base", rate))
