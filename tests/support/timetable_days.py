"""Random days with rests, closings, places and time costs, and brute force for the tiny ones.

Tiny days have whole numbers, so that trying every whole start time is exact. The clock here goes
minute by minute, and shares nothing with the product's.
"""

import math
import random
from functools import cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

import masksynth
from masksynth.errors import InputError
from urs_core.instances.plain import Route

HORIZON = 130
PLANS_JUDGED = 12


def tiny_day(seed):
    rng = random.Random(seed)
    customers, is_open = rng.randint(3, 5), rng.random() < 0.12
    backhauls = rng.random() < 0.25
    nodes = customers + 3  # the last two are places
    points = [(rng.randint(0, 12), rng.randint(0, 12)) for _ in range(nodes)]
    windows, closings = [[rng.choice([0, 8]), rng.choice([HORIZON, 90])]], [[]]
    for _ in range(customers):
        opens = rng.choice([0, rng.randint(0, 70)])
        closes = min(opens + rng.choice([15, 40, HORIZON]), HORIZON)
        cuts = sorted(
            rng.sample(range(opens, min(closes, opens + 60) + 1), rng.choice([0, 2, 2, 4]))
        )
        windows.append([opens, closes])
        closings.append([cuts[at : at + 2] for at in range(0, len(cuts), 2)])

    def per_customer(draw, otherwise=0):
        return [otherwise, *(draw() for _ in range(customers)), otherwise, otherwise]

    def kind(name):
        options = [
            {"max_driving": rng.randint(8, 25), "break_duration": rng.randint(3, 12)},
            {"start_place": rng.choice([nodes - 1, nodes - 2])},
            {"end_place": rng.choice([nodes - 1, nodes - 2])},
            {"time_cost": rng.choice([0.5, 2])},
            {"overtime_after": rng.randint(20, 60), "overtime_cost": rng.choice([1, 3])},
            {"max_trips": 2, "loading_time": rng.randint(0, 5)},
            {"shift_limit": rng.randint(50, 100)},
            {"fixed_cost": rng.randint(5, 30)},
        ]
        made = {"name": name, "capacity": rng.randint(4, 9), "working_hours": [0, HORIZON]}
        return made | {k: v for option in options if rng.random() < 0.55 for k, v in option.items()}

    day = {
        "variant": f"{'o' * is_open}cvrp{'b' * backhauls}tw",
        "distance_matrix": [[abs(a - c) + abs(b - d) for c, d in points] for a, b in points],
        "demand": per_customer(lambda: rng.randint(1, 3) * rng.choice([1, -1 if backhauls else 1])),
        "service_time": per_customer(lambda: rng.randint(0, 6)),
        "time_windows": windows + [[0, HORIZON]] * 2,
        "closed_between": [*closings, [], []],
        "places": [nodes - 2, nodes - 1],
        "vehicles": [kind("van"), kind("truck")],
    }
    if rng.random() < 0.3:
        day["release_time"] = per_customer(lambda: rng.choice([0, 0, rng.randint(0, 30)]))
    if rng.random() < 0.3:
        day["penalty"] = per_customer(lambda: rng.choice([None, rng.randint(10, 90)]), None)
    return day


def large_day(seed, orders=120):
    """Minutes and kilometres: lunch closings, six drivers' homes, rests, overtime and reloads."""
    rng = random.Random(seed)
    points = [(25, 25)] + [(rng.uniform(0, 50), rng.uniform(0, 50)) for _ in range(orders + 6)]
    lengths = [[round(1.2 * math.dist(a, b), 1) for b in points] for a in points]
    spans = [[480, 1020]] * 4 + [[480, 720], [780, 1020], [600, 840]]
    windows = [rng.choice(spans) for _ in range(orders)]
    closings = [[[750, 840]] if w == spans[0] and rng.random() < 0.5 else [] for w in windows]
    usual = {"max_driving": 180, "break_duration": 45, "working_hours": [390, 1140]}
    usual |= {"time_cost": 0.3, "overtime_after": 480, "overtime_cost": 0.25}
    usual |= {"shift_limit": 630, "max_trips": 2, "loading_time": 20}
    van = usual | {"capacity": 45, "fixed_cost": 60, "distance_cost": 0.4}
    homes = range(orders + 1, orders + 7)
    return {
        "variant": "cvrptw",
        "distance_matrix": lengths,
        "duration_matrix": [[round(1.6 * length, 1) for length in row] for row in lengths],
        "demand": [0, *(rng.randint(1, 8) for _ in range(orders)), *[0] * 6],
        "service_time": [0, *(rng.randint(5, 15) for _ in range(orders)), *[0] * 6],
        "time_windows": [[420, 1140], *windows, *[[0, 1440]] * 6],
        "closed_between": [[], *closings, *[[]] * 6],
        "vehicles": [
            *(van | {"name": f"van {n}", "start_place": n, "end_place": n} for n in homes),
            usual
            | {
                "name": "truck",
                "count": 4,
                "capacity": 90,
                "fixed_cost": 110,
                "distance_cost": 0.7,
            },
        ],
    }


class Begun(NamedTuple):
    """A vehicle at the time of replanning."""

    nodes: tuple
    times: list  # [arrival, start, departure] of its way so far
    aboard: frozenset
    then: str


class BruteForce:
    def __init__(self, day, now=0, begun=(None, None), stopped=()):
        self.day, self.now, self.begun, self.stopped = day, now, begun, stopped
        self.customers = range(1, len(day["demand"]) - 2)
        self.is_open = day["variant"].startswith("o")
        self.releases = day.get("release_time") or [0] * len(day["demand"])
        self.cost_of_day = cache(self._cost_of_day)

    def way(self, vehicle, nodes):
        kind, begun = self.day["vehicles"][vehicle], self.begun[vehicle]
        end = kind.get("end_place", None if self.is_open else 0)
        end = None if begun and begun.then == "stop" else end
        return [n for n in (kind.get("start_place"), *nodes, end) if n is not None]

    def drive(self, vehicle, nodes, clock):
        """Each stop's times from this start, or None if it is late."""
        day, kind, begun = self.day, self.day["vehicles"][vehicle], self.begun[vehicle]
        way, lead = self.way(vehicle, nodes), int("start_place" in kind)
        times, driven = [], 0
        for place, node in enumerate(way):
            for _ in range(day["distance_matrix"][way[place - 1]][node] if place else 0):
                if driven == kind.get("max_driving"):
                    clock, driven = clock + kind["break_duration"], 0
                clock, driven = clock + 1, driven + 1
            arrival, work = clock, 0
            if begun and place < len(begun.times):
                arrival, clock, departure = begun.times[place]
                work = departure - clock
            elif lead <= place < lead + len(nodes):
                opens, closes = day["time_windows"][node]
                work = day["service_time"][node] if node else kind.get("loading_time", 0)
                if not node:
                    trip = _trips(nodes[place - lead :])[0]
                    opens = max(opens, self.now, *(self.releases[n] - work for n in trip))
                    closes = math.inf if self.is_open else closes
                while clock < opens or any(a < clock < b for a, b in day["closed_between"][node]):
                    clock += 1
                if clock > closes:
                    return None
            if clock - arrival >= kind.get("break_duration", math.inf):
                driven = 0
            times.append([arrival, clock, clock + work])
            clock += work
        closes = HORIZON if self.is_open or "end_place" in kind else day["time_windows"][0][1]
        return times if clock <= closes else None

    def _cost_of_day(self, vehicle, nodes):
        kind, begun = self.day["vehicles"][vehicle], self.begun[vehicle]
        if not nodes:
            return math.inf if begun else 0
        trips = _trips(nodes)
        if len(trips) > kind.get("max_trips", 1) or not self._keeps_past(vehicle, nodes):
            return math.inf
        for trip in trips:
            demands = [self.day["demand"][node] for node in trip]
            load = sum(demand for demand in demands if demand > 0)
            if any(load - sum(demands[:n]) > kind["capacity"] for n in range(len(trip) + 1)):
                return math.inf
        first = max(self.now, 0 if "start_place" in kind else self.day["time_windows"][0][0])
        starts = [begun.times[0][0]] if begun else range(first, HORIZON)
        drives = (self.drive(vehicle, nodes, start) for start in starts)
        shift = min((times[-1][2] - times[0][0] for times in drives if times), default=math.inf)
        if shift > kind.get("shift_limit", HORIZON):
            return math.inf
        way = self.way(vehicle, nodes)
        length = sum(self.day["distance_matrix"][a][b] for a, b in pairwise(way))
        overtime = kind.get("overtime_cost", 0) * max(shift - kind.get("overtime_after", 0), 0)
        return kind.get("fixed_cost", 0) + length + kind.get("time_cost", 0) * shift + overtime

    def _keeps_past(self, vehicle, nodes):
        begun = self.begun[vehicle]
        if not begun:
            return vehicle not in self.stopped
        later = nodes[len(begun.nodes) :]
        if nodes[: len(begun.nodes)] != begun.nodes or (later and begun.then in ("end", "stop")):
            return False
        on_trip = set(_trips((0, *later))[0])
        place = max(at for at, node in enumerate(begun.nodes) if not node)
        left = begun.times[place + ("start_place" in self.day["vehicles"][vehicle])][2]
        ready = (n for n in on_trip if self.day["demand"][n] < 0 and self.releases[n] <= left)
        return begun.aboard <= on_trip <= begun.aboard | set(ready if begun.then == "trip" else ())

    def cost(self, plan):
        penalties = self.day.get("penalty") or [None] * len(self.day["demand"])
        missing = [penalties[n] for n in self.customers if not any(n in nodes for nodes in plan)]
        if None in missing:
            return math.inf
        return sum(missing) + sum(self.cost_of_day(*each) for each in enumerate(plan))

    def plans(self):
        """Every pair of days with up to two trips each. Only optional customers are left out."""
        penalties = self.day.get("penalty") or [None] * len(self.day["demand"])
        choices = [(0, 1) if penalties[n] is None else (0, 1, None) for n in self.customers]
        for owners in product(*choices):
            own = [
                [n for n, o in zip(self.customers, owners, strict=True) if o == v] for v in (0, 1)
            ]
            yield from product(*map(_days_through, own))

    def at(self, now, plan, stopped):
        """The same day at a later time. `plan` has each vehicle's nodes and times, or None."""
        begun = [each and self._begun(v, *each, now, v in stopped) for v, each in enumerate(plan)]
        return BruteForce(self.day, now, tuple(begun), stopped)

    def _begun(self, vehicle, nodes, times, now, is_stopped):
        kind = self.day["vehicles"][vehicle]
        lead, returns = int("start_place" in kind), not self.is_open and "end_place" not in kind
        if is_stopped:
            served = [at for at, node in enumerate(nodes) if node and times[lead + at][1] < now]
            count = max(served, default=-1) + 1
            return (
                Begun(nodes[:count], times[: lead + count], frozenset(), "stop") if count else None
            )
        if times[0][1] >= now:
            return None
        goal = next((at for at, stop in enumerate(times) if stop[2] > now), len(times)) - lead
        if goal >= len(nodes):
            return Begun(
                nodes, times[: lead + len(nodes)], frozenset(), "depot" if returns else "end"
            )
        if goal > 0 and not nodes[goal] and returns and times[lead + goal][1] >= now:
            return Begun(nodes[:goal], times[: lead + goal], frozenset(), "depot")
        count = max(goal, 0) + 1 + (not nodes[max(goal, 0)])
        aboard = frozenset(n for n in _trips((0, *nodes[count:]))[0] if self.day["demand"][n] > 0)
        return Begun(nodes[:count], times[: lead + count], aboard, "trip")


def _trips(nodes):
    trips = []
    for node in nodes:
        trips.append([]) if node == 0 else trips[-1].append(node)
    return trips


def _days_through(customers):
    if not customers:
        return [()]
    orders = list(permutations(customers))
    cut = [(0, *order[:at], 0, *order[at:]) for order in orders for at in range(1, len(order))]
    return [(0, *order) for order in orders] + cut


class Trial(NamedTuple):
    seed: int
    best: float | None
    found: float | None
    judged: int
    wrong: list

    @property
    def is_optimal(self):
        return self.found is not None and math.isclose(self.found, self.best, abs_tol=1e-3)


def trial(seed, replanned, iterations):
    """`check` on some plans of a tiny day and `solve` on it, each against brute force."""
    rng, day, options = random.Random(seed), tiny_day(seed), {}
    brute = BruteForce(day)
    costs = {plan: brute.cost(plan) for plan in brute.plans()}
    if replanned and (feasible := [plan for plan, cost in costs.items() if cost < math.inf]):
        earlier = routes_of(rng.choice(feasible))
        timed = masksynth.check(day, earlier, now=0).to_data()  # for its times
        plan = [None, None]
        for route, times in zip(earlier, timed.get("times", ()), strict=True):
            plan[route.vehicle] = tuple(route), [[round(time) for time in stop] for stop in times]
        now, stopped = rng.randint(1, 70), [0] * (rng.random() < 0.3)
        options = {"start_from": earlier, "now": now, "out_of_service": ["van"] * len(stopped)}
        brute = brute.at(now, plan, stopped)
        costs = {plan: brute.cost(plan) for plan in costs}
    ranked = sorted(costs, key=costs.get)
    allowed = [plan for plan in ranked if costs[plan] < math.inf]
    sample = rng.sample(allowed, min(len(allowed), PLANS_JUDGED // 2)) + rng.sample(ranked, 6)
    results = [masksynth.check(day, routes_of(plan), **options) for plan in sample]
    try:
        found = masksynth.solve(day, iterations=iterations, threads=1, **options)
    except InputError:  # it names a customer whom no trip can serve
        found = None
    if found and found.feasible:
        driven = {route.vehicle: tuple(route) for route in found.routes}
        sample.append((driven.get(0, ()), driven.get(1, ())))
        results.append(found)
    wrong = [
        (plan, brute.cost(plan), result.objective, result.violations)
        for plan, result in zip(sample, results, strict=True)
        if not math.isclose(
            brute.cost(plan), result.objective if result.feasible else math.inf, abs_tol=1e-3
        )
    ]
    best = costs[allowed[0]] if allowed else None
    return Trial(
        seed, best, found.objective if found and found.feasible else None, len(sample), wrong
    )


def routes_of(plan):
    return [Route(nodes, vehicle, 0) for vehicle, nodes in enumerate(plan) if nodes]
