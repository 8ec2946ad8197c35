"""Three rules that PyVRP cannot model, beside OR-Tools, on one thread and for equal CPU time.

python benchmarks/beside_ortools.py [--seconds S] [--instances N] [--customers N] [--rules NAME...]

It needs `pip install ortools`. We get each rule as a plain checker, and OR-Tools as its own
constraint, with transit matrices and guided local search. It runs for the CPU time that we took,
compiling the checker included. Distances are whole, and our checkers pass every answer of both.
"""

import argparse
import math
import random
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from masksynth import check, solve
from masksynth._util.tables import NO_FIGURE, Table
from urs_core.instances.plain import Instance, Routes

SIDE, CAPACITY = 1000, 50
LONGEST_ROUTE = 5000  # with pairs, or one vehicle would serve them all
LONGEST_RIDE = 1500  # a little above the diagonal, so every pair can be served alone
GOODS = 40
CLASHES = sorted(random.Random(0).sample(list(combinations(range(1, GOODS + 1), 2)), 120))

RIDE_TIME = f"""
def check(instance, routes):
    distance, violations = instance["distance_matrix"], []
    for route in routes:
        reached, driven = {{}}, 0
        for here, there in zip(route, route[1:]):
            driven += distance[here][there]
            reached[there] = driven
        for pickup, delivery in instance["pairs"]:
            if pickup in reached and delivery in reached:
                if reached[delivery] - reached[pickup] > {LONGEST_RIDE}:
                    violations.append(f"the ride from {{pickup}} is too long")
    return violations
"""
LAST_IN_FIRST_OUT = """
def check(instance, routes):
    pickup_of = {delivery: pickup for pickup, delivery in instance["pairs"]}
    violations = []
    for route in routes:
        aboard = []
        for stop in route[1:]:
            if stop not in pickup_of:
                aboard.append(stop)
            elif not aboard or aboard.pop() != pickup_of[stop]:
                violations.append(f"the goods for {stop} are not on top")
                break
    return violations
"""
INCOMPATIBLE_GOODS = f"""
CLASHES = {set(CLASHES)}

def check(instance, routes):
    violations = []
    for route in routes:
        goods = [instance["goods"][stop] for stop in route[1:]]
        if any((a, b) in CLASHES for a in goods for b in goods):
            violations.append(f"route {{route}} carries goods that clash")
    return violations
"""


class Routing(NamedTuple):
    """OR-Tools' model of the base problem. `index_of` gives a customer's variable."""

    model: Any
    index_of: Callable[[int], int]
    length: Any  # the dimension of distance, where there are pairs


def limit_rides(routing: Routing, instance: Instance) -> None:
    for pair in instance["pairs"]:
        pickup, delivery = (routing.length.CumulVar(routing.index_of(node)) for node in pair)
        routing.model.solver().Add(delivery - pickup <= LONGEST_RIDE)


def stack_goods(routing: Routing, _: Instance) -> None:
    routing.model.SetPickupAndDeliveryPolicyOfAllVehicles(routing.model.PICKUP_AND_DELIVERY_LIFO)


def part_goods(routing: Routing, instance: Instance) -> None:
    model = routing.model
    for node, goods in enumerate(instance["goods"][1:], start=1):
        model.SetVisitType(routing.index_of(node), goods, model.TYPE_ADDED_TO_VEHICLE)
    for clash in CLASHES:
        if set(clash) <= set(instance["goods"]):
            model.AddHardTypeIncompatibility(*clash)


class Rule(NamedTuple):
    spec: str
    checker: str
    add_to: Callable[[Routing, Instance], None]
    first_routes: str  # OR-Tools' strategy: the best of those tried on other seeds


PAIRS = "base: pdcvrpl"
WITH_GOODS = f"base: cvrp\nattributes:\n  goods: {{per: customer, integers: [1, {GOODS}]}}"
RULES = {
    "ride-time": Rule(PAIRS, RIDE_TIME, limit_rides, "LOCAL_CHEAPEST_INSERTION"),
    "last-in-first-out": Rule(PAIRS, LAST_IN_FIRST_OUT, stack_goods, "LOCAL_CHEAPEST_INSERTION"),
    "incompatible-goods": Rule(WITH_GOODS, INCOMPATIBLE_GOODS, part_goods, "SAVINGS"),
}


def drawn(rule: Rule, customers: int, seed: int) -> Instance:
    rng, half = np.random.default_rng(seed), customers // 2
    points = rng.integers(0, SIDE, (2 * half + 1, 2))
    lengths = np.linalg.norm(points[:, None] - points, axis=2).round().astype(int)
    demand = rng.integers(1, 10, 2 * half).tolist()
    instance = {"distance_matrix": lengths.tolist(), "capacity": CAPACITY}
    if rule.spec == PAIRS:
        pairs = [[node, node + half] for node in range(1, half + 1)]
        amounts = [0, *(-amount for amount in demand[:half]), *demand[:half]]
        return instance | {"demand": amounts, "pairs": pairs, "distance_limit": LONGEST_ROUTE}
    goods = rng.integers(1, GOODS + 1, 2 * half).tolist()
    return instance | {"demand": [0, *demand], "goods": [0, *goods]}


def by_ortools(rule: Rule, instance: Instance, seconds: float) -> Routes | None:
    deadline, nodes = time.process_time() + seconds, len(instance["demand"])
    loads = [-amount if "pairs" in instance else amount for amount in instance["demand"]]
    # Ample, but every spare vehicle slows its search.
    vehicles = 3 + (nodes // 15 if "pairs" in instance else 2 * math.ceil(sum(loads) / CAPACITY))
    manager = pywrapcp.RoutingIndexManager(nodes, vehicles, 0)
    model = pywrapcp.RoutingModel(manager)
    distances = model.RegisterTransitMatrix(instance["distance_matrix"])
    model.SetArcCostEvaluatorOfAllVehicles(distances)
    model.AddDimension(model.RegisterUnaryTransitVector(loads), 0, CAPACITY, True, "load")
    length = None
    if "pairs" in instance:
        model.AddDimension(distances, 0, LONGEST_ROUTE, True, "length")
        length = model.GetDimensionOrDie("length")
        for pair in instance["pairs"]:
            pickup, delivery = map(manager.NodeToIndex, pair)
            model.AddPickupAndDelivery(pickup, delivery)
            model.solver().Add(model.VehicleVar(pickup) == model.VehicleVar(delivery))
            model.solver().Add(length.CumulVar(pickup) <= length.CumulVar(delivery))
    rule.add_to(Routing(model, manager.NodeToIndex, length), instance)

    def stop_in_time() -> None:  # its own limit is on the clock, which a busy machine would shorten
        if time.process_time() >= deadline:
            model.CancelSearch()

    model.AddAtSolutionCallback(stop_in_time)
    settings = pywrapcp.DefaultRoutingSearchParameters()
    strategies, searches = (
        routing_enums_pb2.FirstSolutionStrategy,
        routing_enums_pb2.LocalSearchMetaheuristic,
    )
    settings.first_solution_strategy = getattr(strategies, rule.first_routes)
    settings.local_search_metaheuristic = searches.GUIDED_LOCAL_SEARCH
    settings.time_limit.FromMilliseconds(math.ceil(10_000 * seconds))
    if not (solution := model.SolveWithParameters(settings)):
        return None
    routes = []
    for vehicle in range(vehicles):
        route, index = [], model.Start(vehicle)
        while not model.IsEnd(index):
            route.append(manager.IndexToNode(index))
            index = solution.Value(model.NextVar(index))
        routes.append(route)
    return [route for route in routes if len(route) > 1]


class Outcome(NamedTuple):
    cost: float | None
    seconds: float


def timed(find: Callable[[], Routes | None], instance: Instance, spec: Path) -> Outcome:
    began = time.process_time()
    routes = find()
    seconds = time.process_time() - began
    if not routes:
        return Outcome(None, seconds)
    if not (verdict := check(instance, routes, spec)).feasible:
        raise SystemExit(f"the checkers refuse an answer: {verdict.violations[0]}")
    return Outcome(verdict.objective, seconds)


def compared(rule: Rule, instance: Instance, spec: Path, limit: float) -> tuple[Outcome, Outcome]:
    def by_search() -> Routes:
        return solve(instance, spec, time_limit=limit, threads=1, start="insertion").routes

    ours = timed(by_search, instance, spec)
    return ours, timed(lambda: by_ortools(rule, instance, ours.seconds), instance, spec)


def row_for(name: str, options: argparse.Namespace) -> list[str]:
    rule, outcomes = RULES[name], []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "rule.yaml")
        spec.write_text(f"{rule.spec}\nchecker: rule.py\n", encoding="utf-8")
        spec.with_suffix(".py").write_text(rule.checker, encoding="utf-8")
        solve(drawn(RULES["ride-time"], 4, 0), "pdcvrpl", iterations=1)  # loads the search
        for seed in range(options.seed, options.seed + options.instances):
            instance = drawn(rule, options.customers, seed)
            outcomes.append(compared(rule, instance, spec, options.seconds))
            print(name, seed, *outcomes[-1], file=sys.stderr)
    both = [(ours.cost, theirs.cost) for ours, theirs in outcomes if ours.cost and theirs.cost]
    sides = list(zip(*outcomes, strict=True))
    return [
        name,
        " / ".join(str(sum(each.cost is not None for each in side)) for side in sides),
        " / ".join(f"{fmean(each.seconds for each in side):.1f}" for side in sides),
        " / ".join(f"{fmean(side):,.0f}" for side in zip(*both, strict=True)) or NO_FIGURE,
        f"{fmean(theirs / ours - 1 for ours, theirs in both):+.1%}" if both else NO_FIGURE,
        f"{sum(a < b for a, b in both)} / {sum(a > b for a, b in both)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=8, help="our time limit")
    parser.add_argument("--instances", type=int, default=5)
    parser.add_argument("--customers", type=int, default=100)
    parser.add_argument("--rules", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header = ["Rule", "Solved", "CPU seconds", "Mean cost", "OR-Tools above ours", "Wins"]
    rows = [row_for(name, options) for name in options.rules]
    title = f"Beside OR-Tools: {options.instances} instances of {options.customers} customers"
    print(Table(title, header, rows, "Each pair of figures is ours / OR-Tools'.").markdown())


if __name__ == "__main__":
    main()
