"""Naming the customers whom no trip can serve, in the checkers' own words."""

from collections.abc import Callable, Iterator

import numpy as np

from masksynth.checkers.common import listed
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.specs import Spec
from masksynth.specs.checking import problem_flags, rule_checks
from urs_core.instances.plain import Instance

Stops = list[int]  # a customer, or a pickup and its delivery


def refuse_unservable(file: InstanceFile) -> None:
    """Raise InputError if a built-in rule forbids every trip to some required customer."""
    checks = rule_checks(file.problem)

    def faults_in(instance: Instance) -> Callable[[Stops], list[str]]:
        def faults(stops: Stops) -> list[str]:
            own = instance | {"pairs": [stops]} if "pairs" in instance else instance
            trips = ([[depot, *stops]] for depot in range(instance["depots"]))
            return min(([v for rule in checks for v in rule(own, t)] for t in trips), key=len)

        return faults

    instance = file.instance | problem_flags(file.problem)
    directly = faults_in(instance)
    suspects = [stops for stops in _required_stops(file) if directly(stops)]
    if suspects:
        # Where the matrix is not metric, a detour may arrive sooner than the direct trip.
        by_any_way = faults_in(_with_shortest_legs(instance, suspects))

        def quoted_faults(stops: Stops) -> list[str]:
            if (faults := by_any_way(stops)) == directly(stops):
                return faults
            return [f"even by the shortest way, through other customers, {faults[0]}"]

        _refuse(file, [stops for stops in suspects if by_any_way(stops)], quoted_faults)


def refuse_unservable_by_user_rule(file: InstanceFile, spec: Spec) -> None:
    """Raise InputError if a user's checker forbids every short trip to some required customer.

    Call it only after no solution was found. A user's rule may need company on a route, so each
    suspect is also tried with every other stop.
    """
    checker = spec.own_check_for(file.instance)
    if checker is None:
        return
    instance, required = file.instance, list(_required_stops(file))

    def faults(stops: Stops) -> list[str]:
        trips = ([[depot, *stops]] for depot in range(instance["depots"]))
        return min((checker(trip) for trip in trips), key=len)

    def no_company_helps(stops: Stops) -> bool:
        others = (other for other in required if other is not stops)
        return all(faults(other + stops) and faults(stops + other) for other in others)

    try:
        suspects = [stops for stops in required if faults(stops)]
        # A rule that refuses every short trip is not about any one customer.
        if len(suspects) == len(required) > 1:
            return
        unservable = list(filter(no_company_helps, suspects))
    except InputError:  # the checker cannot read a solution that leaves customers out
        return
    _refuse(file, unservable, faults)


def _required_stops(file: InstanceFile) -> Iterator[Stops]:
    instance = file.instance
    if file.problem.optional_customers or not instance["depots"]:
        return
    customers = range(instance["depots"], file.nodes)
    yield from instance.get("pairs") or ([customer] for customer in customers)


def _refuse(
    file: InstanceFile, unservable: list[Stops], faults: Callable[[Stops], list[str]]
) -> None:
    if not unservable:
        return
    first, *others = unservable
    more = f" (nor {listed([stops[0] for stops in others])})" if others else ""
    raise InputError(
        f"{file.source}: no trip can serve customer {first[0]}{more}: {faults(first)[0]}; "
        "widen that limit or remove the customer"
    )


def _with_shortest_legs(instance: Instance, trips: list[Stops]) -> Instance:
    """The instance with each leg of these trips as short as any way between its ends."""
    from scipy.sparse.csgraph import csgraph_from_dense, dijkstra  # slow to import

    depots, relaxed = list(range(instance["depots"])), dict(instance)
    origins = depots + [stops[0] for stops in trips if len(stops) > 1]
    for key in {"distance_matrix", "duration_matrix"} & instance.keys():
        matrix = np.array(instance[key], dtype=np.float64)
        graph = csgraph_from_dense(matrix, null_value=np.inf)
        matrix[origins] = dijkstra(graph, indices=origins)
        matrix[:, depots] = dijkstra(graph.T, indices=depots).T
        relaxed[key] = matrix.tolist()
    return relaxed
