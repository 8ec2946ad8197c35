"""Our checkers and PyVRP must agree on random solutions, feasible or not, and on their length."""

import random
from collections import Counter

import numpy as np
import pytest

from masksynth.specs.checking import builtin_check, route_lengths
from urs_core.problem.generate import generate
from urs_core.problem.variants import VARIANT_NAMES, variant

pytest.importorskip("pyvrp")
from masksynth.bench.pyvrp_model import PyvrpModel

# PyVRP has no minimum prize. TSP has nothing else to break, so its solutions are also cut short.
PROBLEMS = {name: variant(name) for name in [*VARIANT_NAMES, "TSPTW"] if "PCTSP" not in name}
PROBLEMS |= {
    "duration limit": variant("mdcvrp").with_constraints("duration_limit"),
    "open duration limit": variant("ocvrp").with_constraints("duration_limit", "durations"),
    "travel times": variant("cvrpltw").with_constraints("durations"),
}
INSTANCES, SOLUTIONS, CUSTOMERS = 12, 25, 4


def whole_numbered(instance):
    """PyVRP rounds to integers. On a coarse grid nothing is lost, and ties are frequent."""
    step = np.max(instance["distance_matrix"]) / 20 or 1
    times = ("distance_matrix", "duration_matrix", "time_windows", "service_time")
    steps = dict.fromkeys([*times, "distance_limit", "duration_limit"], step)
    steps |= dict.fromkeys(["demand", "capacity"], 1 / 16)
    return instance | {
        key: np.round(np.array(instance[key]) / step).astype(int).tolist()
        for key, step in steps.items()
        if key in instance
    }


def random_routes(problem, instance, rng):
    depots = instance["depots"]
    customers = range(depots, len(instance["distance_matrix"]))
    groups = [list(group) for group in instance.get("pairs", zip(customers))]
    rng.shuffle(groups)
    if problem.optional_customers or rng.random() < 0.1:
        groups = [g for g in groups if g == [0] or rng.random() < 0.6]
    routes = [[] for _ in range(1 if problem.one_route else rng.randint(1, 2 * len(customers)))]
    for group in groups:
        route = rng.choice(routes)
        for place, node in zip(
            sorted(rng.choices(range(len(route) + 1), k=2)), group, strict=False
        ):
            route.insert(place + group.index(node), node)
    if "pairs" in instance and groups and rng.random() < 0.3:  # move one end anywhere
        source, target = rng.choice([route for route in routes if route]), rng.choice(routes)
        target.insert(rng.randint(0, len(target)), source.pop(rng.randrange(len(source))))
    return [[rng.randrange(depots), *route] if depots else route for route in routes if route]


def pyvrp_solution(model, routes):
    try:
        return model.to_solution(routes)
    except (RuntimeError, ValueError):  # it will not even build split pairs or too many routes
        return None


@pytest.mark.parametrize("name", PROBLEMS)
def test_verdicts_and_lengths_agree(name):
    problem, rng = PROBLEMS[name], random.Random(name)
    check = builtin_check(problem)
    instances = generate(problem, INSTANCES, CUSTOMERS, seed=rng.randrange(2**31), tiny=True)
    verdicts = Counter()
    for index in range(INSTANCES):
        instance = whole_numbered(instances.to_dict(index))
        if problem.has("fleet") and index % 3 == 0:
            instance["max_vehicles_per_depot" if instance["depots"] > 1 else "max_vehicles"] = 2
        model = PyvrpModel(problem, instance)
        for _ in range(SOLUTIONS):
            routes = random_routes(problem, instance, rng)
            solution, violations = pyvrp_solution(model, routes), check(instance, routes)
            feasible = solution is not None and solution.is_feasible()
            assert feasible == (not violations), (instance, routes, violations)
            verdicts[feasible] += 1
            if feasible:
                length = sum(route_lengths(problem, instance, routes))
                assert model.distance(solution) == pytest.approx(length)
    assert min(verdicts[True], verdicts[False]) >= 5, "the draws must fall on both sides"
