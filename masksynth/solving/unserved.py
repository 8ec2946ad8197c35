"""Saying why each customer who is on no route was left out."""

import math
from functools import cached_property
from heapq import nsmallest

import numpy as np

from masksynth.checkers.common import NO_ROAD, kind_of, number
from masksynth.formats.instances import InstanceFile
from masksynth.solving.result import Unserved
from masksynth.specs import Spec
from masksynth.specs.checking import builtin_view
from masksynth.specs.subsets import units_of
from urs_core.instances.plain import Route, Routes, empty_routes

TRIED_PLACES = 3  # for each customer, the cheapest by distance


def unserved(file: InstanceFile, spec: Spec, routes: Routes) -> tuple[Unserved, ...]:
    """The customers on none of the well-formed `routes`, which name their vehicles if they can."""
    served = {node for route in routes for node in route}
    if file.problem.one_route:
        reason = "the route leaves it out"
        reason = f"it is optional, and {reason}" if file.problem.optional_customers else reason
        customers = range(file.instance["depots"], file.nodes)
        return tuple(Unserved(node, reason) for node in customers if node not in served)
    missing = [stops for stops in units_of(file.instance) if not served.issuperset(stops)]
    if not missing:
        return ()
    plan, found = _Plan(file, spec, routes), []
    for stops in missing:
        reason = plan.reason(stops) if served.isdisjoint(stops) else "its pair is served by half"
        found += [Unserved(node, reason) for node in stops if node not in served]
    return tuple(sorted(found))


class _Plan:
    """Routes, into which a customer or a pair is put on trial."""

    def __init__(self, file: InstanceFile, spec: Spec, routes: Routes) -> None:
        self._file, self._routes = file, list(map(Route.of, routes))
        self._referee = spec.referee(file.instance, drop=True)
        self._view = builtin_view(file.problem, file.instance)

    def reason(self, stops: list[int]) -> str:
        if cut_off := self._unreachable(stops):
            return f"it is unreachable: {cut_off}"
        alone = [start.with_nodes([*start, *stops]) for start in empty_routes(self._file.instance)]
        faults = [self._referee.check_part([route]) for route in alone]
        able = [route for route, found in zip(alone, faults, strict=True) if not found]
        changes: list[tuple[list[Route], list[Route]]] = [
            ([], [route]) for route in able if self._is_free(route)
        ]
        refusal = None
        for old, new in self._insertions(stops):
            if found := self._referee.check_part([new]):
                refusal = refusal or found[0]
            else:
                changes.append(([old], [new]))
        if changes:
            return self._price_in_words(stops, changes)
        if not able:
            return f"no vehicle can serve it, even alone: {min(faults, key=len)[0]}"
        detour = f", and after the shortest detour {refusal}" if refusal else ""
        return f"every vehicle that could serve it is in use{detour}"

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
        from scipy.sparse.csgraph import dijkstra  # slow to import

        instance = self._file.instance
        roads, depots = np.array(instance["distance_matrix"]) < NO_ROAD, range(instance["depots"])
        return [dijkstra(way, indices=depots, min_only=True) < np.inf for way in (roads, roads.T)]

    def _price_in_words(
        self, stops: list[int], changes: list[tuple[list[Route], list[Route]]]
    ) -> str:
        objective, penalties = self._referee.objective, self._view["may_be_left_out"]
        if stops[0] not in penalties:
            return "no route visits it, although a vehicle has room for it"
        penalty = sum(penalties[node] for node in stops)
        extra = penalty + min(objective([*new]) - objective([*old]) for old, new in changes)
        return (
            f"it is optional: its penalty is {number(penalty)}, "
            f"and adding it to this plan would cost {number(round(extra, 6))}"
        )

    def _is_free(self, route: Route) -> bool:
        """Whether a vehicle like the route's is still at its depot."""
        view, kind = self._view, kind_of(self._view, route)
        used = sum(kind_of(view, other) is kind for other in self._routes)
        return used < kind["count"] and len(self._routes) < view.get("max_vehicles", math.inf)

    def _insertions(self, stops: list[int]) -> list[tuple[Route, Route]]:
        """Routes before and after the shortest detours through `stops`, the shortest first."""
        distances, detours = self._file.instance["distance_matrix"], []
        onward, is_open = distances[stops[-1]], self._file.problem.open_routes
        for index, route in enumerate(self._routes):
            for place, (here, after) in enumerate(zip(route, route[1:] + route[:1], strict=True)):
                row, ends = distances[here], is_open and place == len(route) - 1
                detour = row[stops[0]] + (0 if ends else onward[after] - row[after])
                detours.append((detour, index, place + 1))
        best = ((self._routes[index], at) for _, index, at in nsmallest(TRIED_PLACES, detours))
        return [(route, route.with_nodes(route[:at] + stops + route[at:])) for route, at in best]
