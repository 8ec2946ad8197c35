"""Kinds of vehicle, penalties, pairs with windows and a user's cost, against enumeration."""

import math
from dataclasses import replace
from functools import cache
from itertools import accumulate, combinations, pairwise, permutations

import numpy as np
import pytest

from urs_core.improve.effort import Effort
from urs_core.improve.model import Model, VehicleKind
from urs_core.improve.plans import routes_of
from urs_core.improve.rules import PythonFunction, Rules
from urs_core.improve.search import Search

DEPOTS, NODES = 2, 8


def drawn_model(seed, paired):
    chance = np.random.default_rng(seed)
    points, opens = chance.uniform(0, 10, (NODES, 2)), chance.uniform(0, 25, NODES)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    amounts = chance.integers(1, 6, NODES).astype(float)
    loads = (
        {"pickups": np.array([0, 0, *amounts[:3], *-amounts[:3]])}
        if paired
        else {"deliveries": amounts}
    )
    kinds = (
        VehicleKind(0, 1, 12, fixed_cost=8, distance_cost=1.5, closes=70, shift_limit=35),
        VehicleKind(1, 2, 6, opens=5, closes=80, distance_limit=28, duration_limit=40),
        VehicleKind(0, 1, 9, fixed_cost=2, may_serve=frozenset({2, 3, 5, 6})),
    )
    return Model(
        distances,
        DEPOTS,
        kinds,
        times=distances * chance.uniform(0.8, 1.2, distances.shape),
        pairs=((2, 5), (3, 6), (4, 7)) if paired else (),
        windows=np.column_stack([opens, opens + 30]),
        service=np.ones(NODES),
        penalties=np.array([0, 0, math.inf, 9, 4, math.inf, 9, 4]),
        named_kinds=True,
        **loads,
    )


def return_time(model, kind, stops, leaves):
    for here, there in pairwise([kind.depot, *stops]):
        leaves = max(leaves + model.times[here, there], model.windows[there, 0])
        if leaves > model.windows[there, 1]:
            return math.inf
        leaves += model.service[there]
    back = leaves + model.times[stops[-1], kind.depot]
    return back if back <= kind.closes else math.inf


def route_cost(model, kind, stops):
    """Infinite if the route breaks a rule."""
    legs = list(pairwise([kind.depot, *stops, kind.depot]))
    length = sum(model.distances[leg] for leg in legs)
    load = max(accumulate((model.pickups if model.pairs else model.deliveries)[list(stops)]))
    place = {node: index for index, node in enumerate(stops)}
    early, late = kind.opens, 200.0
    for _ in range(40 if kind.shift_limit < math.inf else 0):  # the last departure in time
        middle = (early + late) / 2
        in_time = return_time(model, kind, stops, middle) < math.inf
        early, late = (middle, late) if in_time else (early, middle)
    allowed = (
        all(place.get(a, 9) < place.get(b, -1) for a, b in model.pairs if {a, b} & set(stops))
        and (kind.may_serve is None or kind.may_serve >= set(stops))
        and load <= kind.capacity
        and length <= kind.distance_limit
        and sum(model.times[leg] for leg in legs) + len(stops) <= kind.duration_limit
        and return_time(model, kind, stops, early) - early < kind.shift_limit
    )
    return kind.fixed_cost + kind.distance_cost * length if allowed else math.inf


def best_by_enumeration(model, surcharge):
    """The rank and the cost."""
    vehicles = [kind for kind in model.kinds for _ in range(kind.count)]

    @cache
    def cheapest(kind, stops):
        orders = permutations(stops)
        return min(route_cost(model, kind, order) + surcharge(order) for order in orders)

    @cache
    def best(vehicle, left):
        if vehicle == len(vehicles):
            return 0, model.penalties[list(left)].sum()
        options = [best(vehicle + 1, left)]
        for stops in (each for size in range(1, 7) for each in combinations(left, size)):
            rank, cost = best(vehicle + 1, tuple(n for n in left if n not in stops))
            options.append((rank + model.fewest_routes, cost + cheapest(vehicles[vehicle], stops)))
        return min((each for each in options if each[1] < math.inf), default=(0, math.inf))

    return best(0, tuple(model.customers))


@pytest.mark.parametrize("extra", ["", "fewest routes", "surcharge"])
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_a_mixed_fleet_reaches_the_optimum(seed, paired, extra):
    def surcharge(stops):
        return (
            sum(place * node for place, node in enumerate(stops)) / 5 if extra == "surcharge" else 0
        )

    model, rules = drawn_model(seed, paired), Rules()
    if extra == "fewest routes":
        model = replace(model, fewest_routes=True, penalties=np.full(NODES, math.inf))
    if extra == "surcharge":
        rules = Rules(cost=PythonFunction(lambda routes: surcharge(routes[0][1:]), model, True))
    search = Search(model, rules, Effort(iterations=6000))
    search.run([])
    rank, cost, plan = search.best
    assert (rank, cost) == pytest.approx(best_by_enumeration(model, surcharge))
    assert all(route_cost(model, model.kinds[t.kind], t.nodes[1:]) < math.inf for t in plan)
    assert all(r.unit < model.kinds[r.vehicle].count for r in routes_of(model, plan))
