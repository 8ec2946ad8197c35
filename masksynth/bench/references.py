"""Reference solutions from PyVRP, passed by our checker and cached on disk."""

import time
from dataclasses import dataclass
from pathlib import Path

from masksynth.bench.pyvrp_model import PyvrpModel, pyvrp
from masksynth.formats.forbidden_arcs import longest_useful
from masksynth.solving.reference_store import cached_routes, entry_path, keep_routes
from masksynth.specs.checking import builtin_check, objective
from urs_core.instances.plain import Instance, Routes
from urs_core.problem.problem import Problem

_PRIZE_ROUNDS = 10
# For orienteering: how many distance budgets all the prizes together are worth, round by round.
_PRIZE_WORTH = (2, 3, 5, 10, 500) * 2


@dataclass(frozen=True)
class Reference:
    routes: Routes
    objective: float


def reference(
    problem: Problem, instance: Instance, seconds: float, folder: Path
) -> Reference | None:
    """PyVRP's best solution after `seconds` of CPU time, or None if it found no feasible one."""
    path = entry_path(folder, *_key(problem, instance, seconds))
    routes = cached_routes(path)
    if routes is None or builtin_check(problem)(instance, routes):
        routes = solve_with_pyvrp(problem, instance, seconds)
        if routes is None:
            return None
        keep_routes(path, routes)
    return Reference(routes, objective(problem, instance, routes))


def solve_with_pyvrp(problem: Problem, instance: Instance, seconds: float) -> Routes | None:
    if problem.has("prize_collecting"):
        return _reach_minimum_prize(problem, instance, seconds)
    if problem.has("orienteering"):
        return _collect_most_prize(problem, instance, seconds)
    routes = _search(PyvrpModel(problem, instance), seconds)
    return None if builtin_check(problem)(instance, routes) else routes


def _search(
    model: PyvrpModel, seconds: float, start: Routes | None = None, seed: int = 0
) -> Routes:
    # CPU time, so that other work on the machine does not weaken the reference.
    deadline = time.process_time() + seconds
    result = pyvrp.solve(
        model.data,
        stop=lambda best_cost: time.process_time() >= deadline,
        seed=seed,
        collect_stats=False,
        initial_solution=None if start is None else model.to_solution(start),
    )
    return model.to_routes(result.best)


def _reach_minimum_prize(problem: Problem, instance: Instance, seconds: float) -> Routes | None:
    """Bisect the weight on prizes, and keep the cheapest route that collects enough.

    This relaxes the constraint in Lagrange's way, so where the minimum binds, the result may
    collect more than it must and lie a little above the optimum.
    """
    check = builtin_check(problem)
    prize = instance.get("realised_prize") or instance["prize"]
    first_weight = sum(instance["penalty"]) / (sum(prize) or 1) / 4 or 1.0
    weight, too_low = 0.0, 0.0
    enough: float | None = None
    routes: Routes | None = None
    feasible = []
    for _ in range(_PRIZE_ROUNDS):
        routes = _search(PyvrpModel(problem, instance, weight), seconds / _PRIZE_ROUNDS, routes)
        if check(instance, routes):
            too_low = weight
            enough = None if weight == enough else enough  # a better route fell short after all
        else:
            enough = weight
            feasible.append(routes)
        weight = max(2 * weight, first_weight) if enough is None else (too_low + enough) / 2
    return min(feasible, key=lambda routes: objective(problem, instance, routes), default=None)


def _collect_most_prize(problem: Problem, instance: Instance, seconds: float) -> Routes | None:
    """Raise the weight on prizes in steps, and keep the route with the most.

    A high weight alone fills the budget with detours that PyVRP is slow to undo. A low one finds a
    short route through rich places, which the later rounds fill up.
    """
    check = builtin_check(problem)
    routes: Routes | None = None
    feasible = []
    for round_number, worth in enumerate(_PRIZE_WORTH):
        weight = worth * instance["distance_limit"] / (sum(instance["prize"]) or 1)
        model = PyvrpModel(problem, instance, weight)
        routes = _search(model, seconds / len(_PRIZE_WORTH), routes, seed=round_number)
        if not check(instance, routes):
            feasible.append(routes)
    return max(feasible, key=lambda routes: objective(problem, instance, routes), default=None)


def _key(problem: Problem, instance: Instance, seconds: float) -> list[object]:
    content: list[object] = [sorted(problem.names), instance, float(seconds)]
    matrix = instance["distance_matrix"]
    if max(map(max, matrix)) > longest_useful(matrix):
        content.append("forbidden arcs")  # entries from when these set PyVRP's scale are poor
    return content
