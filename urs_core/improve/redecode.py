"""Re-decoding: let the policy solve a few neighbouring routes afresh, as a small instance."""

import random

from urs_core.decoding.construct import construct
from urs_core.decoding.policy import Policy
from urs_core.decoding.task import Task
from urs_core.improve.partition import Pool
from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import RouteBook

REGION_CUSTOMERS = (15, 45)
LARGEST_REGION = 120
STARTS = 24
AUGMENTATIONS = 2


class Redecode:
    """The one move that the mask steers, so it can satisfy rules that tie routes together."""

    def __init__(
        self,
        task: Task,
        policy: Policy,
        book: RouteBook,
        pool: Pool,
        rng: random.Random,
        device: str,
    ) -> None:
        self._task, self._policy, self._device = task, policy, device
        self._book, self._pool, self._rng = book, pool, rng

    def __call__(self, plan: Plan, slack: float) -> Change | None:
        book, rng = self._book, self._rng
        region = plan.region(rng.choice(book.network.customers), rng.randint(*REGION_CUSTOMERS))
        customers = sorted(node for route in region for node in route.nodes[1:])
        if not 1 < len(customers) <= LARGEST_REGION:
            return None
        nodes = [*book.network.homes, *customers]
        [solutions] = construct(
            self._task,
            self._policy,
            [book.excerpts.of(nodes, len(book.network.homes))],
            seed=rng.getrandbits(32),
            device=self._device,
            starts=STARTS,
            augmentations=AUGMENTATIONS,
        )
        alternatives = [
            [book.route(tuple(nodes[stop] for stop in route)) for route in solution.routes]
            for solution in solutions
            if solution.feasible
        ]
        for routes in alternatives:
            self._pool.add(routes)
        return Change(region, alternatives[0]) if alternatives else None
