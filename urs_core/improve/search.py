"""Simulated annealing over all the moves, sharing the time by what has been paying."""

import gc
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from urs_core.decoding.construct import Solution
from urs_core.decoding.policy import Policy
from urs_core.decoding.task import Task
from urs_core.improve.bundles import find_bundles
from urs_core.improve.exchange import Exchange
from urs_core.improve.insertion import Inserter
from urs_core.improve.network import Network
from urs_core.improve.partition import Pool
from urs_core.improve.plan import Change, Plan, listed
from urs_core.improve.recreate import Recreate
from urs_core.improve.redecode import Redecode
from urs_core.improve.reorder import Reorder
from urs_core.improve.reselect import Reselect
from urs_core.improve.routes import Route, RouteBook
from urs_core.improve.schedule import Move, Propose, cooling, play_round
from urs_core.instances.plain import Instance, Routes

ROUND_SECONDS = 0.1
FEWEST_ROUNDS = 20
FORGETTING_SECONDS = 0.5
LONG_ROUTE = 25
# Neither re-decoding nor HiGHS can be stopped at once, so they do not start this near the end.
REDECODING_MARGIN = 0.3
PARTITIONING_MARGIN = 0.15
PARTITIONINGS = (0.4, 0.65, 0.88)
PARTITIONING_SHARE = 0.06
LONGEST_PARTITIONING = 2.0


@contextmanager
def cycle_collection_paused() -> Iterator[None]:
    """Routes form no cycles, and scanning them for some took a tenth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Search:
    """Improves one instance. `best` is always a solution that the checker has passed as a whole.

    Routes are checked one by one, and solutions only as they become the best. Once the checker
    refuses a solution whose routes it passed, its rules tie routes together, and from then on it
    sees every solution before the search moves there.

    `costs` [nodes, nodes] replaces the distances in the objective, and not in the constraints.
    `on_visit` hears of every complete solution on the way, which may not have been checked whole.
    """

    def __init__(
        self,
        task: Task,
        instance: Instance,
        seed: int,
        *,
        costs: np.ndarray | None = None,
        on_better: Callable[[Solution], None] | None = None,
        on_visit: Callable[[Sequence[Route]], object] | None = None,
    ) -> None:
        self.best: Solution | None = None
        self._task, self._on_better, self._on_visit = task, on_better, on_visit
        self._rng = random.Random(seed)
        self._network = Network(task.problem, instance, costs)
        self._book = RouteBook(self._network, task.check)
        self._inserter = Inserter(self._book)
        self._pool = Pool(self._book, self._rng)
        self._plan = Plan(self._network, [])
        self._coupled = task.problem.optional_customers
        self._sign = -1 if task.problem.maximises else 1
        self._record = math.inf
        self._deadline = math.inf
        self._unconfirmed: list[Route] | None = None

    def start_from(self, solutions: Sequence[Routes]) -> None:
        """Stand on the first solution, or on as much of it as is feasible."""
        network, book = self._network, self._book
        alternatives = [[self._route(nodes) for nodes in routes] for routes in solutions] or [[]]
        routes = [route for route in alternatives[0] if len(route.nodes) > 1]
        if not routes or book.check(network.instance, listed(routes)):
            passing, routes = list(filter(book.passes, routes)), []
            for route in sorted(passing, key=lambda route: -len(route.nodes)):
                if network.fleet_suffices(kept.nodes[0] for kept in [*routes, route]):
                    routes.append(route)
        else:
            book.vouch_for(routes)
        for others in alternatives:
            self._pool.add(filter(book.passes, others), visited=True)
        self._inserter.orders.calibrate(routes, self._rng)
        self._plan = Plan(network, routes)
        self._note_plan()
        self._confirm()

    def run(self, deadline: float, policy: Policy | None = None, device: str = "cpu") -> None:
        """Search until `time.monotonic()` reaches `deadline`. Re-decoding needs a policy."""
        began = forgot = time.monotonic()
        seconds = deadline - began
        if seconds <= 0 or not self._network.customers:
            return
        self._deadline = deadline
        reorder = Reorder(self._book, self._rng, deadline)
        for route in self._plan.routes:
            self._try(reorder.polish(route), 0)
        moves = self._moves(reorder, policy, device)
        temperature = cooling(self._plan, seconds)
        partitionings = [] if self._task.problem.one_route else list(PARTITIONINGS)
        while (now := time.monotonic()) < deadline:
            progress = (now - began) / seconds
            attempt = partial(self._attempt, temperature(progress))
            # Only the first move brings absent customers in.
            playing = moves if self._plan.complete else moves[:1]
            play_round(playing, attempt, min(ROUND_SECONDS, seconds / FEWEST_ROUNDS), deadline)
            self._confirm()
            if partitionings and progress > partitionings[0]:
                del partitionings[0]
                self._partition(min(PARTITIONING_SHARE * seconds, LONGEST_PARTITIONING), deadline)
            if now > forgot + FORGETTING_SECONDS:
                self._book.forget_guesses()
                forgot = now
        self._confirm()

    def _confirm(self) -> None:
        """Put the best solution met since the last call to the checker."""
        if self._unconfirmed is None:
            return
        routes, objective = listed(self._unconfirmed), self._sign * self._record
        if self._book.check(self._network.instance, routes):
            self._record = self._sign * self.best.objective if self.best else math.inf
            self._return_to_best()
            self._expect_coupling()
        else:
            self.best = Solution(routes, objective)
            if self._on_better:
                self._on_better(self.best)
        self._unconfirmed = None

    def _expect_coupling(self) -> None:
        network = self._network
        if self.best and not (self._coupled or network.problem.one_route or network.delivery):
            self._book.bundles = find_bundles(self._book, self._plan.routes, self._deadline)
        self._coupled = True

    def _route(self, nodes: list[int]) -> Route:
        start = 0 if self._network.instance["depots"] else nodes.index(0)
        return self._book.route((*nodes[start:], *nodes[:start]))

    def _return_to_best(self) -> None:
        if self.best:
            routes = [self._route(nodes) for nodes in self.best.routes if len(nodes) > 1]
            self._plan = Plan(self._network, routes)

    def _moves(self, reorder: Reorder, policy: Policy | None, device: str) -> list[Move]:
        task, book, rng, plan = self._task, self._book, self._rng, self._plan
        if task.problem.optional_customers:
            moves = [Move(Reselect(book, self._inserter, rng), 1)]
        else:
            moves = [Move(Recreate(book, self._inserter, self._pool, rng), 1)]
        moves.append(Move(reorder.settle, 0.04))
        if task.problem.one_route or len(plan.route_of) > LONG_ROUTE * len(plan.routes):
            plain_tour = task.problem.one_route and not task.problem.optional_customers
            moves.append(Move(reorder.kick, 2 if plain_tour and not book.network.delivery else 0.1))
        if not task.problem.one_route:
            moves.append(Move(Exchange(book, rng), 0.12))
            if policy is not None:
                redecode = Redecode(task, policy, book, self._pool, rng, device)
                moves.append(Move(redecode, 0.08, margin=REDECODING_MARGIN))
        return moves

    def _attempt(self, temperature: float, propose: Propose) -> bool:
        slack = -temperature * math.log(1 - self._rng.random())
        return self._try(propose(self._plan, slack), slack)

    def _partition(self, seconds: float, deadline: float) -> None:
        """Recombine the pool's routes to beat the best solution, a large one region by region."""
        stop = min(time.monotonic() + seconds, deadline - PARTITIONING_MARGIN)
        if self.best is None or time.monotonic() > stop:
            return
        self._return_to_best()
        for _ in range(self._pool.regions(self._plan)):
            if (left := stop - time.monotonic()) > 0:
                self._try(self._pool.recombine(self._plan, left), 0)
        self._confirm()

    def _try(self, change: Change | None, slack: float) -> bool:
        """Make the change if it is feasible and within `slack`. True if it lowered the cost."""
        plan, network = self._plan, self._network
        if not plan.complete:
            plan.press_for_absent()
        if change is None or not (change.dropped or change.added):
            return False
        extra = plan.extra_cost(change)
        if extra >= slack or not self._is_feasible(change):
            return False
        plan.apply(change)
        self._pool.add(change.added, visited=True)
        self._note_plan()
        return extra < -network.tolerance

    def _is_feasible(self, change: Change) -> bool:
        plan, network = self._plan, self._network
        inserted = change.absent is not None
        if not all(map(self._inserter.confirm if inserted else self._book.passes, change.added)):
            return False
        if not network.fleet_is_limited and not self._coupled:
            return True
        routes = plan.routes_after(change)
        if not network.fleet_suffices(route.nodes[0] for route in routes):
            return False
        if self._coupled and plan.complete:
            return not self._book.check(network.instance, listed(routes))
        return True

    def _note_plan(self) -> None:
        plan = self._plan
        if not plan.complete:
            return
        if self._on_visit:
            self._on_visit(plan.routes)
        score = self._sign * plan.objective()
        if score + 1e-11 * abs(score) < self._record:
            self._record, self._unconfirmed = score, plan.routes
