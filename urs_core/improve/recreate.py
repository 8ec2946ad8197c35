"""Ruin and recreate: take some customers out, and put each back where it costs least."""

import math
import random

from urs_core.improve.insertion import Inserter
from urs_core.improve.partition import Pool
from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import Route, RouteBook
from urs_core.improve.ruin import ruin

ROUTES_OFFERED = 16
ABSENT_OFFERED = 12
OVERLOOK_RATE = 0.05


class Recreate:
    """The main move. It also opens and closes routes, and finds room for absent customers."""

    def __init__(self, book: RouteBook, inserter: Inserter, pool: Pool, rng: random.Random) -> None:
        self._book, self._inserter, self._pool, self._rng = book, inserter, pool, rng
        self._network = network = book.network
        self._empty = [book.route((home,)) for home in network.homes]
        self._remoteness = [
            min(network.out[home][node] for home in network.homes) for node in range(network.size)
        ]

    def __call__(self, plan: Plan, slack: float) -> Change | None:
        network, rng = self._network, self._rng
        missing = plan.absent and rng.random() < 0.7
        centre = rng.choice(sorted(plan.absent) if missing else network.customers)
        ruined, jobs = ruin(self._book, plan, centre, rng)
        before = list(dict.fromkeys([*ruined, *plan.routes_near(centre)[:ROUTES_OFFERED]]))
        routes = [left for route in before if len((left := ruined.get(route, route)).nodes) > 1]
        absent = plan.absent.union(jobs)
        slack -= plan.extra_cost(Change(list(ruined), list(ruined.values())))
        if plan.absent:
            jobs += plan.absent_near(centre)[:ABSENT_OFFERED]
            slack = math.inf
        elsewhere = [r for r in plan.routes if r not in before] if network.fleet_is_limited else []
        served = self._serve(self._in_some_order(jobs), routes, elsewhere, slack)
        added = [route for route in routes if route not in before]
        if not network.problem.one_route:
            # The routes of a failed attempt may still fit with others.
            self._pool.add(added)
        if len(served) < len(jobs) and not plan.absent:
            return None
        dropped = [route for route in before if route not in routes]
        return Change(dropped, added, absent.difference(served))

    def _serve(
        self, jobs: list[int], routes: list[Route], elsewhere: list[Route], slack: float
    ) -> list[int]:
        """Insert `jobs` into `routes`, giving up once that would cost more than `slack`."""
        spare = self._spare_vehicles(elsewhere + routes)
        served: list[int] = []
        for job in jobs:
            if job in served:
                continue
            offered = routes + spare
            if len(routes) > 1 and self._rng.random() < OVERLOOK_RATE:
                del offered[self._rng.randrange(len(routes))]
            bundle = self._book.bundles.get(job)
            if bundle:
                found = self._inserter.insert_together(offered, bundle, slack)
            else:
                found = self._inserter.insert(offered, job, slack)
            if not found:
                if slack < math.inf:
                    break
                continue
            host, grown = found
            slack -= grown.length - host.length
            served += bundle or (job,)
            if len(host.nodes) > 1:
                routes[routes.index(host)] = grown
            else:
                routes.append(grown)
                spare = self._spare_vehicles(elsewhere + routes)
        return served

    def _spare_vehicles(self, routes: list[Route]) -> list[Route]:
        """An empty route at each depot that has a vehicle left."""
        network = self._network
        if not network.fleet_is_limited:
            return self._empty
        if len(routes) >= network.vehicles:
            return []
        used = [route.nodes[0] for route in routes]
        return [r for r in self._empty if used.count(r.nodes[0]) < network.vehicles_per_depot]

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
