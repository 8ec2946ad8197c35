"""Fresh plans for a rule. Nothing here comes from masksynth, whose blind spots it must not share.

Every plan serves all of its instance's customers and keeps the base's rules. Distances are whole
numbers, so that totals can meet a limit exactly.
"""

import csv
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.draft_rules.hidden import Rule, Verdict, cell, keeps_the_base
from urs_core.instances.plain import Route

SPEED = 30  # of the sheets' vehicles in km/h, so that minutes and kilometres can't be confused
_KINDS_OWN = ("name", "count", "capacity", "max_trips")
_SHEETS_OWN = ("id", "type", "x", "y", "open", "close", "service")
_TRIES = 12  # to place a customer, or to cross the edge from one plan
_MOST_DRAWS_FOR_AN_EDGE = 100

Instance = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    instance: Instance
    routes: list[Route]
    verdict: Verdict  # the hidden checker's

    @property
    def side(self) -> tuple[bool, bool]:
        """A price has an edge too, where it begins."""
        return self.verdict.allowed, self.verdict.price > 0


def draw_plans(rule: Rule, number: int, seed: int) -> tuple[list[Plan], list[Plan]]:
    """Half of the plans at random, and half in pairs that are one change apart across the edge."""
    world = _World(rule, random.Random(f"{rule.name} {seed}"))
    anywhere = list(islice(world.plans(), number // 2))
    wanted = number - len(anywhere)
    pairs = filter(
        None, map(world.edge_near, islice(world.plans(), _MOST_DRAWS_FOR_AN_EDGE * wanted))
    )
    at_edge = list(islice((plan for pair in pairs for plan in pair), wanted))
    if len(at_edge) < wanted:
        raise ValueError(f"{rule.name}: too few plans are near its edge; change its limit")
    return anywhere, at_edge


class _World:
    """The values that a rule's instances are drawn from."""

    def __init__(self, rule: Rule, rng: random.Random) -> None:
        self._rule, self._rng = rule, rng
        self._of_instance = dict(rule.instance_has)
        self._kinds: list[Instance] = []
        self._ids: list[str] = []
        if rule.like:
            self._read_sheets(*map(_rows, rule.sheets))
            return
        self._width, self._depot, self._hours = 40, [10, 10], [420, 1140]
        self._of_instance["capacity"] = [15, 20, 25, 30]
        self._of_customers = {"demand": list(range(1, 10)), **rule.customers_have}
        self._windows = []
        if "tw" in str(rule.base):
            self._windows = [[opens, opens + 360] for opens in range(420, 661, 30)]
            self._of_customers["service_time"] = [10, 20, 30]

    def _read_sheets(self, rows: list[Instance], kinds: list[Instance]) -> None:
        depot, *orders = rows
        self._kinds, self._ids = kinds, [row["id"] for row in rows]
        self._width, self._depot = max(row["x"] for row in rows), [depot["x"], depot["y"]]
        own = [column for column in depot if column not in _SHEETS_OWN]
        self._of_customers = {column: [row[column] for row in orders] for column in own}
        self._of_customers["demand"] = [
            -row["demand"] if row["type"] == "pickup" else row["demand"] for row in orders
        ]
        self._of_customers["service_time"] = [row.get("service", 0) for row in orders]
        self._windows = [[row["open"], row["close"]] for row in orders if "open" in row]
        self._hours = [depot.get("open", 0), depot.get("close", 0)]

    def plans(self) -> Iterator[Plan]:
        while True:
            instance = self._instance()
            routes: list[Route] | None = []
            for job in _jobs(instance):
                routes = None if routes is None else self._with_job(instance, routes, job)
            if routes and (plan := self._judged(instance, routes)):
                yield plan

    def edge_near(self, plan: Plan) -> tuple[Plan, Plan] | None:
        """Two plans on either side of the edge that differ by one move, swap or value."""
        change = self._rng.choice([self._moved, self._swapped, self._tied, self._tied])
        for _ in range(_TRIES):
            if (pair := change(plan)) and pair[0].side != pair[1].side:
                return pair
        return None

    def _instance(self) -> Instance:
        rng, is_paired = self._rng, str(self._rule.base).startswith("pd")
        customers = rng.randint(*self._rule.customers)
        customers += is_paired and customers % 2
        instance: Instance = {"depots": 1}
        for name, values in self._of_instance.items():
            instance[name] = rng.choice(values)
        for name, values in self._of_customers.items():
            at_depot = None if isinstance(values[0], bool | str) else 0
            instance[name] = [at_depot, *rng.choices(values, k=customers)]
        if is_paired:
            nodes = rng.sample(range(1, customers + 1), customers)
            instance["pairs"] = [nodes[at : at + 2] for at in range(0, customers, 2)]
            for pickup, delivery in instance["pairs"]:
                instance["demand"][pickup] = -instance["demand"][delivery]
        if self._windows:
            instance["time_windows"] = [self._hours, *rng.choices(self._windows, k=customers)]
        if self._rule.like:
            instance |= {"ids": self._some_ids(customers), "vehicles": self._fleet()}
        points = [[rng.randint(0, self._width) for _ in "xy"] for _ in range(customers)]
        return self._placed(instance, [self._depot, *points])

    def _some_ids(self, customers: int) -> list[str]:
        """In any order. Those whom the rule names are there on most days, but not on all."""
        depot, *ids = self._ids
        ids.sort(key=lambda each: self._rng.random() / (8 if each in self._rule.says else 1))
        return [depot, *self._rng.sample(ids[:customers], customers)]

    def _fleet(self) -> list[Instance]:
        """In any order, and at times refitted, so that a kind's place or name tells nothing."""
        kinds = [dict(kind) for kind in self._rng.sample(self._kinds, len(self._kinds))]
        for kind in kinds:
            for column in kind:
                if column not in _KINDS_OWN and self._rng.random() < 0.3:
                    kind[column] = self._rng.choice(self._kinds)[column]
        return kinds

    def _placed(self, instance: Instance, points: list[list[int]]) -> Instance:
        """Rounding up keeps the triangle inequality."""
        km = [[math.ceil(math.dist(a, b)) for b in points] for a in points]
        placed = instance | {"coordinates": points, "distance_matrix": km}
        if self._rule.like and self._windows:
            placed["duration_matrix"] = [[leg * 60 // SPEED for leg in row] for row in km]
        return placed

    def _with_job(
        self, instance: Instance, routes: list[Route], job: list[int]
    ) -> list[Route] | None:
        """The routes with a customer or a pair added at random, if there is room."""
        for _ in range(_TRIES):
            is_new = not routes or self._rng.random() < 0.2
            route = self._new_trip(instance, routes) if is_new else self._rng.choice(routes)
            if route is None:
                continue
            longer, place = route.copy(), 0
            for node in job:
                longer.insert(place := self._rng.randint(place + 1, len(longer)), node)
            if keeps_the_base(instance, longer):
                return (
                    [*routes, longer] if is_new else [longer if r is route else r for r in routes]
                )
        return None

    def _new_trip(self, instance: Instance, routes: list[Route]) -> Route | None:
        if "vehicles" not in instance:
            return Route([0])
        index = self._rng.randrange(len(instance["vehicles"]))
        kind = instance["vehicles"][index]
        unit = self._rng.randrange(kind["count"])
        made = [r.trip for r in routes if (r.vehicle, r.unit) == (index, unit)]
        if len(made) == kind.get("max_trips", 1):
            return None
        return Route([0], index, unit, max(made, default=-1) + 1)

    def _judged(self, instance: Instance, routes: list[Route]) -> Plan | None:
        if not all(keeps_the_base(instance, route) for route in routes):
            return None
        routes = _numbered(routes)
        return Plan(instance, routes, self._rule.verdict(instance, routes))

    def _moved(self, plan: Plan) -> tuple[Plan, Plan] | None:
        job = self._rng.choice(_jobs(plan.instance))
        rest = [route.with_nodes(n for n in route if n not in job) for route in plan.routes]
        routes = self._with_job(plan.instance, [route for route in rest if route[1:]], job)
        other = self._judged(plan.instance, routes) if routes else None
        return (plan, other) if other else None

    def _swapped(self, plan: Plan) -> tuple[Plan, Plan] | None:
        a, b = self._rng.sample(range(1, len(plan.instance["demand"])), 2)
        routes = [route.with_nodes({a: b, b: a}.get(n, n) for n in route) for route in plan.routes]
        other = self._judged(plan.instance, routes)
        return (plan, other) if other else None

    def _tied(self, plan: Plan) -> tuple[Plan, Plan] | None:
        """Bisect one whole number until a step of 1 crosses the edge, so one side is at a limit."""
        key, node, now, bounds = self._some_number(plan.instance)
        inside, end = plan, self._rng.choice(bounds)
        outside = self._with_number(plan, key, node, end)
        while outside and outside.side != inside.side and abs(end - now) > 1:
            between = self._with_number(plan, key, node, middle := (now + end) // 2)
            if between and between.side == inside.side:
                inside, now = between, middle
            else:
                outside, end = between, middle
        return (inside, outside) if outside else None

    def _some_number(self, instance: Instance) -> tuple[str, int, int, list[int]]:
        """A key, a customer, the value there, and how far it may go."""
        node = self._rng.randrange(1, len(instance["demand"]))
        numbers = [("x", instance["coordinates"][node][0], [0, self._width])]
        numbers += [(key, instance[key], values) for key, values in self._of_instance.items()]
        for key, values in self._of_customers.items():
            if key != "demand":
                numbers.append((key, instance[key][node], values))
            elif "pairs" not in instance:  # a collection stays one
                now = instance[key][node]
                numbers.append((key, now, [value for value in values if value * now > 0]))
        if self._windows:
            numbers.append(
                ("open", instance["time_windows"][node][0], [w[0] for w in self._windows])
            )
        whole = [each for each in numbers if type(each[1]) is int and len(set(each[2])) > 1]
        key, now, values = self._rng.choice(whole)
        return key, node, now, [min(values), max(values)]

    def _with_number(self, plan: Plan, key: str, node: int, value: int) -> Plan | None:
        instance = dict(plan.instance)
        if key == "x":
            points = instance["coordinates"]
            instance = self._placed(instance, _with(points, node, [value, points[node][1]]))
        elif key == "open":
            windows = instance["time_windows"]
            instance["time_windows"] = _with(windows, node, [value, windows[node][1]])
        else:
            instance[key] = value if key in self._of_instance else _with(instance[key], node, value)
        return self._judged(instance, plan.routes)


def _rows(sheet: Path) -> list[Instance]:
    rows = csv.DictReader(sheet.read_text(encoding="utf-8").splitlines())
    return [{column: cell(text) for column, text in row.items()} for row in rows]


def _jobs(instance: Instance) -> list[list[int]]:
    return instance.get("pairs") or [[node] for node in range(1, len(instance["demand"]))]


def _with(values: list[Any], place: int, value: Any) -> list[Any]:
    return [*values[:place], value, *values[place + 1 :]]


def _numbered(routes: list[Route]) -> list[Route]:
    """Each vehicle's trips together and counted from 0, as the solver gives them."""
    if routes[0].vehicle is None:
        return routes
    numbered: list[Route] = []
    for route in sorted(routes, key=lambda r: (r.vehicle, r.unit, r.trip)):
        made = sum((r.vehicle, r.unit) == (route.vehicle, route.unit) for r in numbered)
        numbered.append(Route(route, route.vehicle, route.unit, made))
    return numbered
