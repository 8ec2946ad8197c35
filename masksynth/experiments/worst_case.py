"""The most that a plan can spend, worked out without sending anything."""

from collections.abc import Sequence
from dataclasses import dataclass

from masksynth.experiments.plan import ComparisonPlan
from masksynth.llm.budget import tokens_to_reserve
from masksynth.llm.names import parse_model
from masksynth.llm.prices import MILLION, Usage
from masksynth.llm.settings import SpendLimits
from masksynth.specs import Spec
from masksynth.synthesis.prompts import Prompts
from masksynth.synthesis.records.summary import total
from masksynth.synthesis.settings import RunSettings

_COUNTEREXAMPLE_TOKENS = 1000
# The most earlier replies in a prompt. A plug-in is taken to show as many as reflect.
_REPLIES_SHOWN = {"sample": 0, "rules": 1, "eoh": 2, "reflect": 3}


@dataclass(frozen=True)
class WorstCase:
    """The most that some runs can spend."""

    runs: int = 1
    queries: int = 0
    tokens: int = 0
    cost_usd: float | None = 0.0  # None if a price is unknown

    def within(self, limits: SpendLimits) -> "WorstCase":
        cost = self.cost_usd
        return WorstCase(
            self.runs,
            int(_capped(self.queries, limits.max_queries)),
            int(_capped(self.tokens, limits.max_tokens)),
            None if cost is None else _capped(cost, limits.max_cost),
        )


def worst_run(spec: Spec, settings: RunSettings) -> WorstCase:
    """The spend of a run that makes every query, with the longest prompt and reply."""
    if not parse_model(settings.llm).spends:
        return WorstCase()
    task = tokens_to_reserve(
        Prompts(spec, settings.templates, settings.prompt, settings.score).render("i1")
    )
    shown = _REPLIES_SHOWN.get(settings.strategy, _REPLIES_SHOWN["reflect"])
    queries, reply = settings.max_queries, settings.reply_tokens
    prompt = task + shown * (reply + _COUNTEREXAMPLE_TOKENS)
    usage = Usage(input_tokens=queries * prompt, output_tokens=queries * reply)
    price, cost = settings.price, None
    if price:
        dearest = max(price.input, price.output)
        cost = min(price.of(usage), _capped(usage.total, settings.max_tokens) * dearest / MILLION)
    return WorstCase(1, queries, usage.total, cost).within(settings)


def worst_cases(plan: ComparisonPlan) -> list[tuple[str | None, WorstCase]]:
    """The worst case of each model by its label, and last, under None, that of them all."""
    specs = [planned.spec for planned in plan.specs]
    cases = {
        each.label: _added([worst_run(spec, each.settings) for spec in specs] * plan.seeds)
        for each in plan.contenders
    }
    labelled = [*cases.items(), (None, _added(list(cases.values())))]
    return [(label, case.within(plan.total)) for label, case in labelled]


def _added(cases: Sequence[WorstCase]) -> WorstCase:
    return WorstCase(
        sum(case.runs for case in cases),
        sum(case.queries for case in cases),
        sum(case.tokens for case in cases),
        total(case.cost_usd for case in cases),
    )


def _capped(amount: float, limit: float | None) -> float:
    return amount if limit is None else min(amount, limit)
