"""Naming the customers whom no trip can serve, in the checkers' own words."""

from collections.abc import Callable, Iterator
from itertools import combinations, pairwise, permutations, product

import numpy as np

from masksynth.checkers.common import listed, named
from masksynth.errors import InputError
from masksynth.formats.arrays import plain
from masksynth.formats.instances import InstanceFile
from masksynth.specs import Spec
from masksynth.specs.checking import BuiltinCheckers, builtin_view
from masksynth.specs.subsets import units_of
from urs_core.instances.matrices import array_of
from urs_core.instances.plain import Instance, Route, Routes, empty_routes, listed_kinds

Stops = list[int]  # a customer, or a pickup and its delivery

_MOST_SUSPECTS = 20  # each is tried with every other customer
_ROWS_AT_ONCE = 32
_MOST_ENUMERATED = 5  # customers, who have 1,920 solutions


def refuse_unservable(file: InstanceFile) -> None:
    """Raise InputError if a built-in rule forbids every trip to some required customer."""
    _refuse(file, *_unservable(file))


def unservable_customers(file: InstanceFile) -> frozenset[int]:
    """The required customers to whom a built-in rule forbids every trip."""
    return frozenset(node for stops in _unservable(file)[0] for node in stops)


def _unservable(file: InstanceFile) -> tuple[list[Stops], Callable[[Stops], list[str]]]:
    """Those customers and pairs, and what to quote about one of them."""
    checkers = BuiltinCheckers(file.problem)
    starts = unlike_starts(file.instance, empty_routes(file.instance))

    def faults_in(instance: Instance) -> Callable[[Stops], list[str]]:
        def faults(stops: Stops) -> list[str]:
            own = instance | {"pairs": [stops]} if "pairs" in instance else instance
            trips = (start.with_nodes(start + stops) for start in starts)
            return _fewest(checkers.broken_rules(own, [trip], [trip]) for trip in trips)

        return faults

    instance = builtin_view(file.problem, file.instance)
    instance.pop("past", None)  # a vehicle on the road may serve whom none from the depot can
    directly = faults_in(instance)
    suspects = [stops for stops in _required_stops(file) if directly(stops)]
    if not suspects:
        return [], directly
    # Where the matrix is not metric, a detour may arrive sooner than the direct trip.
    if (relaxed := _with_shortest_legs(instance, suspects)) is None:
        return suspects, directly
    by_any_way = faults_in(relaxed)

    def quoted_faults(stops: Stops) -> list[str]:
        if (faults := by_any_way(stops)) == directly(stops):
            return faults
        return [f"even by the shortest way, through other customers, {faults[0]}"]

    return [stops for stops in suspects if by_any_way(stops)], quoted_faults


def unlike_starts(instance: Instance, starts: list[Route]) -> list[Route]:
    """One of each set of `starts` whose kinds differ only in name and count.

    A fleet's sheet may have a row for each of hundreds of vehicles.
    """
    kinds, seen, unlike = listed_kinds(instance), list[Instance](), []
    for start in starts:
        kind = kinds[start.vehicle or 0] if kinds else {"depot": start[0]}
        if (traits := kind | {"name": None, "count": None}) not in seen:
            seen.append(traits)
            unlike.append(start)
    return unlike


def _trips_to(file: InstanceFile, stops: Stops) -> list[Route]:
    """A trip to `stops` alone, by each kind of vehicle or from each depot."""
    return [start.with_nodes(start + stops) for start in empty_routes(file.instance)]


def _fewest(verdicts: Iterator[list[str]]) -> list[str]:
    fewest = next(verdicts)
    while fewest and (other := next(verdicts, None)) is not None:
        fewest = min(fewest, other, key=len)
    return fewest


def blame_under_user_rule(file: InstanceFile, spec: Spec) -> tuple[str, ...]:
    """After no solution was found: a sentence on a customer whom a user's checker may shut out.

    Short trips prove nothing, since a rule may ask for any company. So this raises InputError only
    where every solution can be tried.
    """
    checker = spec.own_check_for(file.instance)
    if checker is None:
        return ()
    required = list(_required_stops(file))

    def faults(stops: Stops) -> list[str]:
        return _fewest(checker([trip]) for trip in _trips_to(file, stops))

    def no_company_helps(stops: Stops) -> bool:
        others = (other for other in required if other is not stops)
        return all(faults(other + stops) and faults(stops + other) for other in others)

    def is_certain(stops: Stops) -> bool:
        solutions = _all_solutions(file)
        trips = {tuple(route) for routes in solutions for route in routes if stops[0] in route}
        return bool(solutions) and all(map(checker, solutions + [[[*trip]] for trip in trips]))

    try:
        suspects = [stops for stops in required if faults(stops)]
        # A rule that refuses most short trips is not about any one customer.
        if len(suspects) > max(len(required) / 2, 1):
            return ()
        suspects = list(filter(no_company_helps, suspects[:_MOST_SUSPECTS]))
        unservable = list(filter(is_certain, suspects))
    except InputError:  # the checker cannot read a solution that leaves customers out
        return ()
    _refuse(file, unservable, faults)
    if not suspects:
        return ()
    return (
        f"the rule refuses {_in_words(file, suspects, 'and')} alone and with any one other "
        f"customer: {faults(suspects[0])[0]}; if no longer trip will do, "
        "solve --drop leaves it out",
    )


def _all_solutions(file: InstanceFile) -> list[Routes]:
    """Every order of the customers, cut into routes in every way. Empty if there are more ways."""
    problem, customers = file.problem, range(1, file.nodes)
    choices = problem.planning(file.instance).keys() & {"vehicles", "penalty"}
    if choices or file.instance["depots"] != 1 or len(customers) > _MOST_ENUMERATED:
        return []
    cuts = [
        (0, *inner, len(customers))
        for count in range(1 if problem.one_route else len(customers))
        for inner in combinations(range(1, len(customers)), count)
    ]
    return [
        [[0, *order[start:end]] for start, end in pairwise(cut)]
        for order, cut in product(permutations(customers), cuts)
    ]


def _required_stops(file: InstanceFile) -> Iterator[Stops]:
    instance = file.instance
    if file.problem.optional_customers or not instance["depots"]:
        return
    planning = file.problem.planning(instance)
    penalties = planning.get("penalty")
    for stops in units_of(instance, planning.get("places", ())):
        if not penalties or any(penalties[node] is None for node in stops):
            yield stops


def _refuse(
    file: InstanceFile, unservable: list[Stops], faults: Callable[[Stops], list[str]]
) -> None:
    if not unservable:
        return
    raise InputError(
        f"{file.source}: no trip can serve {_in_words(file, unservable, 'nor')}: "
        f"{faults(unservable[0])[0]}; widen that limit, remove the customer, "
        "or let solve --drop leave it out"
    )


def _in_words(file: InstanceFile, suspects: list[Stops], link: str) -> str:
    (first, *others), view = suspects, builtin_view(file.problem, file.instance)
    more = f" ({link} {listed([stops[0] for stops in others], view)})" if others else ""
    return f"customer {named(first[0], view)}{more}"


def _with_shortest_legs(instance: Instance, trips: list[Stops]) -> Instance | None:
    """The instance with each leg of these trips as short as any way. None if each is already."""
    depots = range(instance["depots"])
    origins = [*depots, *(stops[0] for stops in trips if len(stops) > 1)]
    ends = {*depots, *(kind["end_place"] for kind in instance["vehicles"] if "end_place" in kind)}
    stops = [node for trip in trips for node in trip]
    relaxed = {}
    for key in {"distance_matrix", "duration_matrix"} & instance.keys():
        matrix = array_of(instance[key])
        rows = {origin: _shortest_from(matrix, origin) for origin in origins}
        columns = {end: _shortest_from(matrix.T, end) for end in ends}
        legs = [(ways, matrix[origin]) for origin, ways in rows.items()]
        legs += [(ways, matrix[:, end]) for end, ways in columns.items()]
        if not all(np.array_equal(ways[stops], direct[stops]) for ways, direct in legs):
            matrix = matrix.copy()
            for origin, ways in rows.items():
                matrix[origin] = ways
            for end, ways in columns.items():
                matrix[:, end] = ways
            relaxed[key] = plain(matrix)
    return instance | relaxed if relaxed else None


def _shortest_from(matrix: np.ndarray, origin: int) -> np.ndarray:
    """[nodes], by Bellman and Ford: one pass over a metric matrix, which scipy would copy first."""
    lengths, shortened = matrix[origin].copy(), np.ones(len(matrix), bool)
    while len(waiting := np.flatnonzero(shortened)):
        for first in range(0, len(waiting), _ROWS_AT_ONCE):
            via = waiting[first : first + _ROWS_AT_ONCE]
            shortened[via] = False
            ways = (lengths[via, None] + matrix[via]).min(0)
            shorter = ways < lengths * (1 - 1e-12)
            lengths[shorter], shortened[shorter] = ways[shorter], True
    return lengths
