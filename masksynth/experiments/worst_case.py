"""The most that a plan can spend, worked out without sending anything."""

from collections.abc import Sequence
from dataclasses import dataclass

from masksynth.evolution.settings import RunSettings
from masksynth.evolution.strategies import ATTEMPTS_SHOWN
from masksynth.evolution.summary import total
from masksynth.evolution.task import Task
from masksynth.experiments.plan import ComparisonPlan
from masksynth.experiments.task_kinds import task_of_kind
from masksynth.llm.budget import tokens_to_reserve
from masksynth.llm.names import parse_model
from masksynth.llm.prices import MILLION, Usage
from masksynth.llm.settings import SpendLimits

_COUNTEREXAMPLE_TOKENS = 1000
# The most earlier replies in a prompt. A plug-in is taken to show as many as reflect.
_REPLIES_SHOWN = {"sample": 0, "rules": 1, "eoh": 2, "reflect": 3, "refine": 2 * ATTEMPTS_SHOWN + 1}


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


def worst_run(task: Task, settings: RunSettings) -> WorstCase:
    """The spend of a run that makes every query, with the longest prompt and reply."""
    if not parse_model(settings.llm).spends:
        return WorstCase()
    first = tokens_to_reserve(task.prompts(settings).render("i1"))
    shown = _REPLIES_SHOWN.get(settings.strategy, _REPLIES_SHOWN["reflect"])
    queries, reply = settings.max_queries, settings.reply_tokens
    prompt = first + shown * (reply + _COUNTEREXAMPLE_TOKENS)
    usage = Usage(input_tokens=queries * prompt, output_tokens=queries * reply)
    price, cost = settings.price, None
    if price:
        dearest = max(price.input, price.output)
        cost = min(price.of(usage), _capped(usage.total, settings.max_tokens) * dearest / MILLION)
    return WorstCase(1, queries, usage.total, cost).within(settings)


def worst_cases(plan: ComparisonPlan) -> list[tuple[str | None, WorstCase]]:
    """The worst case of each model by its label, and last, under None, that of them all."""
    tasks = [task_of_kind(plan.task)(planned.spec) for planned in plan.specs]
    cases = {
        each.label: _added([worst_run(task, each.settings) for task in tasks] * plan.seeds)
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
