"""Saying why each customer who is on no route was left out."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from masksynth.checkers.common import NO_ROAD, kind_of, number
from masksynth.formats.instances import InstanceFile
from masksynth.solving.result import Unserved
from masksynth.solving.servable import unlike_starts
from masksynth.specs import Spec
from masksynth.specs.checking import BuiltinCheckers, builtin_view
from masksynth.specs.referee import Referee
from masksynth.specs.subsets import units_of
from urs_core.instances.matrices import array_of
from urs_core.instances.plain import Instance, Route, Routes, empty_routes, trips_of

TRIED_PLACES = 3  # for each customer, the cheapest by distance


def unserved(file: InstanceFile, spec: Spec, routes: Routes) -> tuple[Unserved, ...]:
    """The customers on none of the well-formed `routes`, which name their vehicles if they can."""
    served = {node for route in routes for node in route}
    if file.problem.one_route:
        reason = "the route leaves it out"
        reason = f"it is optional, and {reason}" if file.problem.optional_customers else reason
        customers = range(file.instance["depots"], file.nodes)
        return tuple(Unserved(node, reason) for node in customers if node not in served)
    units = units_of(file.instance, file.problem.planning(file.instance).get("places", ()))
    missing = [stops for stops in units if not served.issuperset(stops)]
    if not missing:
        return ()
    plan, found = _Plan(file, spec, routes), []
    for stops in missing:
        reason = plan.reason(stops) if served.isdisjoint(stops) else "its pair is served by half"
        found += [Unserved(node, reason) for node in stops if node not in served]
    return tuple(sorted(found))


class _RulesOfRoutes(BuiltinCheckers):
    """Leaves out who is served, since asking that about one route takes as long as about all."""

    def violations(self, view: Instance, routes: Routes) -> list[str]:
        return self.broken_rules(view, routes, [*trips_of(routes)])


class _Plan:
    """Routes, into which a customer or a pair is put on trial."""

    def __init__(self, file: InstanceFile, spec: Spec, routes: Routes) -> None:
        self._file, self._routes = file, list(map(Route.of, routes))
        problem, instance = file.problem, file.instance
        self._view = builtin_view(problem, instance)
        own = spec.own_check_for(instance), spec.own_cost_for(instance)
        if "penalty" in problem.planning(instance):  # so that a route's cost is its own alone
            instance = {key: value for key, value in instance.items() if key != "penalty"}
        self._referee = Referee(problem, instance, _RulesOfRoutes(problem), *own)
        starts = empty_routes(instance)
        self._free = list(filter(self._is_free, starts))
        if not any(own):  # a user's code may tell any two kinds apart
            starts, self._free = (unlike_starts(instance, each) for each in (starts, self._free))
        self._starts = starts

    def reason(self, stops: list[int]) -> str:
        if cut_off := self._unreachable(stops):
            return f"it is unreachable: {cut_off}"
        alone = self._alone(self._free, stops)
        changes: list[tuple[list[Route], list[Route]]] = [
            ([], [route]) for route, found in alone if not found
        ]
        refusal = None
        for old, new in self._insertions(stops):
            if found := self._referee.check_part([new]):
                refusal = refusal or found[0]
            else:
                changes.append(([old], [new]))
        if changes:
            return self._price_in_words(stops, changes)
        faults = []
        for _, found in self._alone(self._starts, stops):
            if not found:
                detour = f", and after the shortest detour {refusal}" if refusal else ""
                return f"every vehicle that could serve it is in use{detour}"
            faults.append(found)
        return f"no vehicle can serve it, even alone: {min(faults, key=len)[0]}"

    def _alone(self, starts: list[Route], stops: list[int]) -> Iterator[tuple[Route, list[str]]]:
        """A trip to `stops` from each start, with its violations."""
        for start in starts:
            route = start.with_nodes([*start, *stops])
            yield route, self._referee.check_part([route])

    def _unreachable(self, stops: list[int]) -> str | None:
        if self._file.instance.get("missing_roads") is not True:
            return None
        from_depots, to_depots = self._linked_to_depots
        if not from_depots[stops].all():
            return "no road leads to it from a depot"
        if not (self._file.problem.open_routes or to_depots[stops].all()):
            return "no road leads from it back to a depot"
        return None

    @cached_property
    def _linked_to_depots(self) -> list[np.ndarray]:
        """Whether roads lead to each node from a depot, and from it to one: two of bool [nodes]."""
        roads, depots = self._distances < NO_ROAD, self._file.instance["depots"]
        return [_reached(way, depots) for way in (roads, np.ascontiguousarray(roads.T))]

    @cached_property
    def _distances(self) -> np.ndarray:
        return array_of(self._file.instance["distance_matrix"])

    @cached_property
    def _legs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each leg's route, place, start and end, as int [4, legs], and its length [legs]."""
        legs = [
            (index, place, here, after)
            for index, route in enumerate(self._routes)
            for place, (here, after) in enumerate(pairwise([*route, route[0]]), start=1)
        ]
        table = np.array(legs, int).reshape(-1, 4).T.copy()
        return table, self._distances[table[2], table[3]]

    def _price_in_words(
        self, stops: list[int], changes: list[tuple[list[Route], list[Route]]]
    ) -> str:
        objective, penalties = self._referee.objective, self._view["may_be_left_out"]
        if stops[0] not in penalties:
            return "no route visits it, although a vehicle has room for it"
        penalty = sum(penalties[node] for node in stops)
        extra = min(objective([*new]) - objective([*old]) for old, new in changes)
        return (
            f"it is optional: its penalty is {number(penalty)}, "
            f"and adding it to this plan would cost {number(round(extra, 6))}"
        )

    def _is_free(self, route: Route) -> bool:
        """Whether a vehicle like the route's is still at its depot."""
        view, kind = self._view, kind_of(self._view, route)
        used = sum(kind_of(view, other) is kind for other in self._routes)
        idle = set(view["past"]["out_of_service"] if "past" in view else ())
        idle -= {(other.vehicle, other.unit) for other in self._routes}
        used += sum(vehicle == route.vehicle for vehicle, _ in idle)
        return used < kind["count"] and len(self._routes) < view.get("max_vehicles", math.inf)

    def _insertions(self, stops: list[int]) -> list[tuple[Route, Route]]:
        """Routes before and after the shortest detours through `stops`, the shortest first."""
        (indices, places, here, after), lengths = self._legs
        onward = self._distances[stops[-1]][after] - lengths
        if self._file.problem.open_routes:
            onward[np.diff(indices, append=-1) != 0] = 0  # each route's last leg is not driven
        detours, changes = self._distances[:, stops[0]][here] + onward, []
        for _ in range(min(TRIED_PLACES, len(detours))):
            leg = detours.argmin()
            route, at, detours[leg] = self._routes[indices[leg]], places[leg], np.inf
            changes.append((route, route.with_nodes(route[:at] + stops + route[at:])))
        return changes


def _reached(roads: np.ndarray, depots: int) -> np.ndarray:
    """bool [nodes]: where `roads`, bool [from, to], lead from the depots."""
    reached = newest = np.arange(len(roads)) < depots
    while newest.any():
        newest = roads[newest].any(0) & ~reached
        reached = reached | newest
    return reached
