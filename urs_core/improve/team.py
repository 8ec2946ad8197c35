"""The workers of one search, and the best plan that any of them has met."""

import math
import random
from collections.abc import Callable
from dataclasses import replace

from urs_core.improve.effort import Effort
from urs_core.improve.filling import feeders_of
from urs_core.improve.kernel.entry import load_kernel
from urs_core.improve.kernel.layout import ANNEAL, FEEDERS, KICK, MISSED
from urs_core.improve.model import Model, Plan
from urs_core.improve.rounds import Rounds
from urs_core.improve.rules import Rules
from urs_core.improve.scales import scales_of
from urs_core.improve.worker import Found, SearchWorker, whole_region

OnRound = Callable[[float, list[Found]], None]


class Team:
    """What every phase of a search works with.

    Attributes:
        best: The best plan so far that the model and the rules pass.
        whole: All customers, and the vehicles that may still be used.
        action: How the kernel improves a plan of this model.
    """

    def __init__(
        self, model: Model, rules: Rules, effort: Effort, began: float, on_round: OnRound
    ) -> None:
        self.best: Found | None = None
        self.model, self.chance, self._on_round = model, random.Random(effort.seed), on_round
        self.scales, self.whole = scales_of(model), whole_region(model, [])
        unruled = not (rules.checkers or rules.cost)
        kicks = model.is_plain_tour and unruled and model.nodes > FEEDERS + 1
        self.action = KICK if kicks else ANNEAL
        kernel, feeders = load_kernel(), feeders_of(model, with_depot=kicks)
        # Threads that call Python would only wait for each other.
        self.workers = [
            SearchWorker(kernel, model, self.scales, feeders, self.chance.getrandbits(64))
            for _ in range(1 if rules.in_python else effort.threads)
        ]
        self.rounds = Rounds(effort, began, self.workers)
        self._follow(rules)

    @property
    def serves_all(self) -> bool:
        """Whether there is a best plan, with every required customer."""
        return self.best is not None and (not self.model.may_drop or self.best.rank < MISSED)

    def set_dropping(self, dropping: bool) -> None:
        """While dropping, no rule has a price: a customer who fits nowhere is left out."""
        for worker in self.workers:
            worker.state.dropping = dropping

    def stand_on(self, plan: Plan, workers: list[SearchWorker] | None = None) -> None:
        """Put all workers, or some, on a plan."""
        region, chosen = self.whole._replace(plan=plan), workers or self.workers
        self.rounds.on_each(lambda _, worker: worker.take(region) if worker in chosen else None)

    def set_temperature(self, temperature: float) -> None:
        for worker in self.workers:
            worker.state.temperature, worker.state.cooling = temperature, 1

    def forbid_violations(self) -> None:
        for worker in self.workers:
            worker.forbid_violations()

    def price_violations(self, hastily: bool = False, gently: bool = True) -> None:
        for worker in self.workers:
            if worker.state.dropping:
                worker.forbid_violations()
            else:
                worker.price_violations(hastily, gently)

    def collect(self) -> None:
        """Note the best plan of each worker's last run."""
        self.note([found for worker in self.workers if (found := worker.best)])

    def note(self, plans: list[Found]) -> None:
        leader = min(plans, default=None)
        if leader and (self.best is None or _beats(leader, self.best)):
            if self._passes_whole(leader.plan):
                self.best = leader
            else:
                plans = []
        self.rules.watch()
        self._on_round(self.rounds.spent, plans)

    def _follow(self, rules: Rules) -> None:
        self.rules = rules
        for worker in self.workers:
            worker.follow(rules)

    def _passes_whole(self, plan: Plan) -> bool:
        """If routes that pass alone are refused together, all solutions are checked from now on."""
        unasked = self.rounds.hurried
        if not self.rules.checkers or (self.rules.coupled and not unasked):
            return True
        if self.rules.violations(plan) == 0:
            return True
        if unasked:  # so the refusal shows no tie
            return False
        self._follow(replace(self.rules, coupled=True, gauge=None))
        self.price_violations()
        self.stand_on(self.best.plan if self.best else plan)
        return False


def _beats(found: Found, known: Found) -> bool:
    if not math.isclose(found.rank, known.rank, rel_tol=1e-11):
        return found.rank < known.rank
    return found.cost + 1e-11 * abs(found.cost) < known.cost
