"""Ruin and recreate: take strings of customers out of neighbouring routes, and put them back.

The ruin follows Christiaens and Vanden Berghe's slack induction by string removals.
"""

import math
import random
from collections.abc import Iterator

from urs_core.improve.insertion import Inserter
from urs_core.improve.plan import Change, Plan, listed
from urs_core.improve.routes import Nodes, Route, RouteBook

MEAN_REMOVED = 10
LONGEST_STRING = 10
# A longer route passes one place several times, so it may lose several strings.
LONG_ROUTE = 30
ROUTES_OFFERED = 20
ABSENT_OFFERED = 12
OVERLOOK_RATE = 0.05


class Recreate:
    """The main move. It also opens and closes routes, and adds and drops optional customers."""

    def __init__(self, book: RouteBook, inserter: Inserter, rng: random.Random) -> None:
        self._book = book
        self._inserter = inserter
        self._rng = rng
        self._network = network = book.network
        self._empty = [book.route((home,)) for home in network.homes]
        self._remoteness = [
            min(network.out[home][node] for home in network.homes) for node in range(network.size)
        ]

    def __call__(self, plan: Plan, slack: float) -> Change | None:
        network = self._network
        missing = not plan.complete and self._rng.random() < 0.7
        centre = self._rng.choice(sorted(plan.absent) if missing else network.customers)
        ruined, jobs = self._ruin(plan, centre)
        before = list(dict.fromkeys([*ruined, *plan.routes_near(centre)[:ROUTES_OFFERED]]))
        routes = [ruined.get(route, route) for route in before]
        absent = plan.absent.union(jobs)
        slack -= plan.extra_cost(Change(list(ruined), list(ruined.values())))
        if plan.absent:
            jobs += self._absent_near(plan, centre)
        if network.problem.optional_customers:
            served = self._serve_some(plan, routes, jobs)
        else:
            served = self._serve_all(plan, before, routes, jobs, slack)
        if served is None:
            return None
        dropped = [route for route in before if route not in routes]
        added = [route for route in routes if route not in before and len(route.nodes) > 1]
        return Change(dropped, added, absent.difference(served))

    def _ruin(self, plan: Plan, centre: int) -> tuple[dict[Route, Route], list[int]]:
        """What is left of each ruined route, and the jobs taken out."""
        if not plan.routes:
            return {}, []
        rng, job_of = self._rng, self._network.job_of
        longest = min(LONGEST_STRING, len(plan.route_of) / len(plan.routes))
        strings = int(rng.uniform(1, 4 * MEAN_REMOVED / (1 + longest)))
        if self._network.delivery:
            longest /= 2
        jobs: dict[int, None] = {}
        cut: list[Route] = []
        for node in self._network.neighbours(centre):
            route = plan.route_of.get(node)
            if route is None or job_of[node] in jobs:
                continue
            if route not in cut or len(route.nodes) > LONG_ROUTE:
                cut.append(route)
                for stop in self._string(route.nodes, node, longest):
                    jobs[job_of[stop]] = None
                if len(cut) == strings:
                    break
        left = {
            route: self._book.route(tuple([n for n in route.nodes if job_of[n] not in jobs]))
            for route in cut
        }
        return left, list(jobs)

    def _string(self, nodes: Nodes, node: int, longest: float) -> Nodes:
        """Consecutive customers around `node`, half of the time with some in the middle spared."""
        draw, stops = self._rng.random, len(nodes) - 1
        length = 1 + int(draw() * min(stops, longest))
        spared = 0
        if 1 < length < stops and draw() < 0.5:
            spared = 1 + int(draw() * min(stops - length, LONG_ROUTE))
        place, span = nodes.index(node), length + spared
        earliest, latest = max(1, place - span + 1), min(place, stops - span + 1)
        start = earliest + int(draw() * (latest - earliest + 1))
        gap = start + 1 + int(draw() * (length - 1))
        return nodes[start:gap] + nodes[gap + spared : start + span]

    def _absent_near(self, plan: Plan, centre: int) -> list[int]:
        network = self._network
        near = dict.fromkeys(network.job_of[node] for node in [centre, *network.neighbours(centre)])
        absent = [job for job in near if job in plan.absent]
        if network.problem.optional_customers and len(absent) > ABSENT_OFFERED:
            # What is saved in one place may be best spent in another.
            half = ABSENT_OFFERED // 2
            return absent[:half] + self._rng.sample(absent[half:], half)
        return absent[:ABSENT_OFFERED]

    def _serve_all(
        self, plan: Plan, before: list[Route], routes: list[Route], jobs: list[int], slack: float
    ) -> list[int] | None:
        """Insert `jobs` into `routes`, giving up once that has cost more than `slack`."""
        if plan.absent:
            slack = math.inf
        elsewhere = []
        if self._network.fleet_is_limited:
            elsewhere = [route for route in plan.routes if route not in before]
        routes[:] = [route for route in routes if len(route.nodes) > 1]
        spare = list(self._spare_vehicles(elsewhere + routes))
        served = []
        for job in self._in_some_order(jobs):
            offered = routes + spare
            if len(routes) > 1 and self._rng.random() < OVERLOOK_RATE:
                offered[self._rng.randrange(len(routes))] = offered[-1]
            found = self._inserter.insert(offered, job, slack)
            if found is None:
                if not plan.absent:
                    return None
                continue
            index, grown = found
            host = offered[index]
            slack -= grown.length - host.length
            served.append(job)
            if len(host.nodes) > 1:
                routes[routes.index(host)] = grown
            else:
                routes.append(grown)
                spare = list(self._spare_vehicles(elsewhere + routes))
        return served

    def _spare_vehicles(self, routes: list[Route]) -> Iterator[Route]:
        network = self._network
        if not network.fleet_is_limited:
            yield from self._empty
        elif len(routes) < network.vehicles:
            used = [route.nodes[0] for route in routes]
            for empty in self._empty:
                if used.count(empty.nodes[0]) < network.vehicles_per_depot:
                    yield empty

    def _in_some_order(self, jobs: list[int]) -> list[int]:
        """Shuffled, or with those first that are heavy in some attribute, far or near."""
        self._rng.shuffle(jobs)
        draw = self._rng.random()
        if draw < 0.35:
            weights = self._rng.choice(self._book.weights[1:] or self._book.weights)
            jobs.sort(key=weights.__getitem__, reverse=True)
        elif draw < 0.65:
            jobs.sort(key=self._remoteness.__getitem__, reverse=draw < 0.55)
        return jobs

    def _serve_some(self, plan: Plan, routes: list[Route], jobs: list[int]) -> list[int] | None:
        """Insert the optional `jobs` that pay, then more while the checker refuses the tour."""
        network, rng = self._network, self._rng
        routes[:] = routes or plan.routes or self._empty
        prizes, penalties = network.instance["prize"], plan.penalties

        def price(job: int) -> float:
            cost = self._inserter.offer(routes[0], job)[0] * rng.uniform(0.3, 1.7)
            return (cost - penalties[job]) / prizes[job] if prizes[job] else math.inf

        def serve(job: int, budget: float) -> bool:
            if found := self._inserter.insert(routes, job, budget):
                routes[0] = found[1]
            return found is not None

        jobs.sort(key=price)
        # Customers who do not pay one by one may pay together.
        optimism = math.inf if network.problem.maximises else rng.choice((1, 1, 2, 5))
        served = [job for job in jobs if serve(job, optimism * (penalties[job] or 1e-300))]
        waiting = sorted(set(jobs).difference(served), key=price, reverse=True)
        while self._book.check(network.instance, listed(routes)):
            if not waiting:
                return None
            if serve(job := waiting.pop(), math.inf):
                served.append(job)
        return served
