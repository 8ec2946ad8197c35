"""`masksynth specs SPEC --examples`: plans just inside and just outside a spec's own rule."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from masksynth.drafts.mentions import Mentions
from masksynth.drafts.plans import Plan
from masksynth.drafts.sampler import SOURCE_CUSTOMERS, Sampler
from masksynth.drafts.search import Search, Verdict, Verdicts
from masksynth.drafts.setting import drawn_sources, fixed_values
from masksynth.drafts.wording import Wording
from masksynth.errors import InputError
from masksynth.specs import Spec
from urs_core.instances.plain import Instance

_MOST_PAIRS = 3
_DRAWS = 6


@dataclass(frozen=True)
class ShownPlan:
    plan: Plan
    text: str
    violations: list[str]


def edge_plans(spec: Spec, seed: int = 0) -> list[tuple[ShownPlan, ShownPlan]]:
    """Pairs of an allowed plan and a refused one, one small change apart."""
    if spec.checker is None:
        raise InputError(f"{spec.source}: has no checker, so it has no rule of its own to show")
    fixed, rng = fixed_values(spec.problem), random.Random(seed)
    sources = [spec.checker.source, *(source for _, source in spec.checker.neighbours)]
    mentions = Mentions.of(sources, [*(a.name for a in spec.problem.attributes), *fixed.values()])

    def violations(plan: Plan) -> list[str]:
        check = spec.own_check_for(plan.instance)
        return check(list(plan.routes)) if check else []

    def judge(plans: Sequence[Plan]) -> list[Verdicts]:
        return [(Verdict(not violations(plan), 0),) for plan in plans]

    def shown(plan: Plan) -> ShownPlan:
        words = spec.check(plan.instance, list(plan.routes))
        return ShownPlan(plan, Wording(spec.problem, mentions).text(plan), words)

    search = Search(Sampler(spec.problem, _sources(spec, seed), mentions, fixed, rng), judge, rng)
    search.explore()
    if not search.edges:
        search.explore_further()
    return [(shown(a.plan), shown(b.plan)) for a, b in search.edges_of(0)[:_MOST_PAIRS]]


def _sources(spec: Spec, seed: int) -> list[Instance]:
    if not (spec.generator or spec.instances):
        return drawn_sources(spec.problem, seed)
    sizes = (SOURCE_CUSTOMERS // 2, False), (5, True)
    batches = [spec.draw(_DRAWS, customers, seed, tiny) for customers, tiny in sizes]
    return [batch.to_dict(index) for batch in batches for index in range(len(batch))]
