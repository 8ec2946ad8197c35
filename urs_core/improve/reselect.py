"""Ruin and recreate for one route whose customers are optional."""

import math
import random

from urs_core.improve.insertion import Inserter
from urs_core.improve.plan import Change, Plan, listed
from urs_core.improve.routes import Route, RouteBook
from urs_core.improve.ruin import ruin

NEAR_OFFERED = 7
FAR_OFFERED = 5
DETOUR_RATE = 0.2


class Reselect:
    """Drops some customers, and adds those that pay best for the distance."""

    def __init__(self, book: RouteBook, inserter: Inserter, rng: random.Random) -> None:
        self._book, self._inserter, self._rng = book, inserter, rng
        self._network = book.network

    def __call__(self, plan: Plan, slack: float) -> Change | None:
        rng = self._rng
        current = plan.routes[0] if plan.routes else self._book.route((0,))
        ruined, jobs = ruin(self._book, plan, centre := rng.choice(self._network.customers), rng)
        route = ruined.get(current, current)
        outside = sorted(plan.absent)
        jobs += plan.absent_near(centre)[:NEAR_OFFERED]
        jobs += rng.sample(outside, min(FAR_OFFERED, len(outside)))
        if outside and rng.random() < DETOUR_RATE:
            # Customers who do not pay one by one may pay together.
            group = plan.absent_near(rng.choice(outside))
            size = rng.randint(1, NEAR_OFFERED)
            for job in group[:size]:
                route = self._with(route, job, math.inf)
            jobs += group[size : 2 * NEAR_OFFERED]
        for job in self._best_value_first(plan, route, jobs):
            worth = math.inf if self._network.problem.maximises else plan.penalties[job]
            route = self._with(route, job, worth)
        route = self._topped_up(plan, route, jobs)
        if route is current:
            return None
        return Change(plan.routes, [route], frozenset(self._network.jobs).difference(route.nodes))

    def _with(self, route: Route, job: int, budget: float) -> Route:
        found = self._inserter.insert([route], job, budget)
        return found[1] if found else route

    def _best_value_first(self, plan: Plan, route: Route, jobs: list[int]) -> list[int]:
        prizes = self._network.instance["prize"]

        def price(job: int) -> float:
            cost = self._inserter.offer(route, job)[0] * self._rng.uniform(0.3, 1.7)
            return (cost - plan.penalties[job]) / prizes[job] if prizes[job] else math.inf

        return sorted(set(jobs).difference(route.nodes), key=price)

    def _topped_up(self, plan: Plan, route: Route, jobs: list[int]) -> Route:
        """Add customers at a loss while the checker refuses the tour, as for a minimum prize."""
        instance = self._network.instance
        if self._book.check(instance, listed([route])):
            for job in self._best_value_first(plan, route, jobs):
                route = self._with(route, job, math.inf)
                if not self._book.check(instance, listed([route])):
                    break
        return route
