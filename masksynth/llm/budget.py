"""Budgets that hold while requests are in flight: each reserves its worst case before it goes."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from masksynth.llm.prices import MILLION, Price, Usage
from masksynth.llm.settings import SpendLimits

Refusal = Literal["max_queries", "max_tokens", "max_cost", "total_budget"]

SHORTEST_USEFUL_REPLY = 200  # tokens
_CHAT_FRAMING = 50  # tokens that a server puts around a prompt
_TOKEN = re.compile(r"[A-Za-z]{1,5}|\s{2,8}|[^ ]")


def tokens_to_reserve(prompt: str) -> int:
    """A high estimate of a prompt's tokens: every digit and mark counts as one."""
    extra_bytes = len(prompt.encode(errors="replace")) - len(prompt)
    return len(_TOKEN.findall(prompt)) + extra_bytes + _CHAT_FRAMING


@dataclass(frozen=True)
class Spend:
    """An amount of queries, tokens and dollars."""

    queries: int = 0
    tokens: int = 0
    cost: float = 0.0

    @classmethod
    def of(cls, usage: Usage, price: Price | None) -> "Spend":
        return cls(1, usage.total, price.of(usage) if price else 0.0)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.queries + other.queries, self.tokens + other.tokens, self.cost + other.cost
        )


@dataclass
class Budget:
    """Limits, with what is spent and what requests in flight hold against them."""

    limits: SpendLimits
    shared: bool = False  # by all runs of a comparison
    spent: Spend = Spend()
    held: dict[Hashable, Spend] = field(default_factory=dict)  # by requests in flight

    @property
    def counts_tokens(self) -> bool:
        return self.limits.max_tokens is not None or self.limits.max_cost is not None

    def refusal(self, request: Spend) -> Refusal | None:
        """The limit that `request` would pass, on top of all that is spent or held."""
        total = sum(self.held.values(), self.spent + request)
        amounts: dict[Refusal, float] = {
            "max_queries": total.queries,
            "max_tokens": total.tokens,
            "max_cost": round(total.cost, 12),
        }
        for name, amount in amounts.items():
            limit = getattr(self.limits, name)
            if limit is not None and amount > limit:
                return "total_budget" if self.shared else name
        return None

    def reply_room(self, prompt_tokens: int, price: Price | None) -> float:
        """How long a reply can still be paid for, with nothing in flight."""
        left = self.spent + Spend.of(Usage(input_tokens=prompt_tokens, output_tokens=0), price)
        room = float("inf")
        if self.limits.max_tokens is not None:
            room = self.limits.max_tokens - left.tokens
        if self.limits.max_cost is not None and price and price.output:
            room = min(room, (self.limits.max_cost - left.cost) * MILLION / price.output)
        return room


@dataclass(frozen=True)
class Grant:
    """The answer to a reservation: go with this reply limit, stop, or (neither) ask again soon."""

    reply_tokens: int | None = None
    refusal: Refusal | None = None
    limit_was_ignored: bool = False  # by an earlier reply of this model
    stream_lacks_usage: bool = False  # as it seems from this model's replies


@dataclass
class Forecast:
    """The worst case of one model's requests, corrected by what its server has reported."""

    price: Price | None
    replies: int = 0
    hidden_prompt: int = 0  # the most by which a prompt has passed its estimate
    longest_reply: int = 0
    longest_overrun: int = 0  # some servers ignore the reply limit
    uncounted: list[int] = field(default_factory=list)  # the numbers of replies without usage
    markup: float = 1.0  # the most by which a stated cost has passed the price, as a factor
    in_flight: set[Hashable] = field(default_factory=set)

    @property
    def worst_price(self) -> Price | None:
        if self.price is None:
            return None
        return Price(input=self.price.input * self.markup, output=self.price.output * self.markup)

    def worst(self, prompt_tokens: int, reply_tokens: int) -> Spend:
        usage = Usage(
            input_tokens=prompt_tokens + self.hidden_prompt,
            output_tokens=max(reply_tokens, self.longest_overrun),
        )
        return Spend.of(usage, self.worst_price)

    def learn(
        self, prompt_tokens: int, reply_tokens: int, usage: Usage | None, stated_cost: float | None
    ) -> None:
        """Take in what a request that reserved these tokens really used."""
        self.replies += 1
        if usage is None:
            self.uncounted.append(self.replies)
            return
        if stated_cost and self.price and (expected := self.price.of(usage)):
            self.markup = max(self.markup, stated_cost / expected)
        self.hidden_prompt = max(self.hidden_prompt, usage.input_tokens - prompt_tokens)
        self.longest_reply = max(self.longest_reply, usage.output_tokens)
        if usage.output_tokens > reply_tokens:
            self.longest_overrun = max(self.longest_overrun, usage.output_tokens)


def reserve(
    budgets: Sequence[Budget],
    forecast: Forecast,
    request: Hashable,
    prompt_tokens: int,
    reply_tokens: int,
    may_shorten: bool = True,
) -> Grant:
    """Hold the worst case of `request` in every budget, or in none."""
    if forecast.in_flight and not forecast.replies and any(b.counts_tokens for b in budgets):
        return Grant()  # the first reply shows how this server counts
    blocking = [b for b in budgets if b.refusal(forecast.worst(prompt_tokens, reply_tokens))]
    if any(budget.held for budget in blocking):
        return Grant()  # requests in flight usually cost less than they hold
    if blocking and may_shorten:
        # The last of a budget buys a shorter reply, unless that would only be cut off.
        prompt = prompt_tokens + forecast.hidden_prompt
        room = min(budget.reply_room(prompt, forecast.worst_price) for budget in blocking)
        shortest = max(SHORTEST_USEFUL_REPLY, forecast.longest_reply)
        reply_tokens = int(min(reply_tokens, max(room, shortest)))
    worst = forecast.worst(prompt_tokens, reply_tokens)
    for budget in blocking:
        if refusal := budget.refusal(worst):
            return Grant(refusal=refusal)
    for budget in budgets:
        budget.held[request] = worst
    forecast.in_flight.add(request)
    return Grant(
        reply_tokens,
        limit_was_ignored=forecast.longest_overrun > 0,
        # The first reply was streamed. If another lacks usage too, the stream is not the cause.
        stream_lacks_usage=forecast.uncounted == [1],
    )


def release(budgets: Sequence[Budget], forecast: Forecast, request: Hashable) -> None:
    """Give back what `request` holds."""
    forecast.in_flight.discard(request)
    for budget in budgets:
        budget.held.pop(request, None)


def forfeit(budgets: Sequence[Budget], forecast: Forecast, request: Hashable) -> None:
    """Give up on a request that may still be billed: no query, but its worst case stays spent."""
    for budget in budgets:
        if held := budget.held.get(request):
            budget.spent += Spend(0, held.tokens, held.cost)
    release(budgets, forecast, request)
