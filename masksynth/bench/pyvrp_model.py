"""An instance of one of our problems as PyVRP's data, and routes in both directions.

PyVRP computes in integers. Amounts are scaled and rounded up, and limits rounded down, so that
what it finds feasible is feasible in the instance's own units.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masksynth.bench.pyvrp_limits import what_pyvrp_lacks
from masksynth.errors import InputError, MissingExtraError
from masksynth.formats.forbidden_arcs import longest_useful
from urs_core.instances.plain import Instance, Routes
from urs_core.problem.problem import Problem

try:
    import pyvrp
except ModuleNotFoundError:
    mend = "pip install 'pyvrp==0.14.*'"
    raise MissingExtraError(f"references need the extra masksynth[pyvrp]: {mend}") from None

_Matrix = np.ndarray[Any, Any]  # int64 [nodes, nodes]; PyVRP's stubs refuse a precise type

_DIGITS = 6  # kept of the longest distance and of the capacity
_NOISE = 1e-6  # a scaled value this near to an integer is that integer
_TOURS = 100  # of the longest useful arcs, which together cost as much as a forbidden arc
_LARGEST = 2.0**61  # a limit such as 1e15 must still fit an int64 once it is scaled


class PyvrpModel:
    """An instance as PyVRP's `ProblemData`.

    `prize_weight` adds that multiple of each prize to the penalty for leaving a customer out.
    PyVRP minimises distance plus such penalties. It has neither a minimum prize nor prize alone as
    its objective, so a caller reaches those by varying the weight.
    """

    def __init__(self, problem: Problem, instance: Instance, prize_weight: float = 0.0) -> None:
        if lack := what_pyvrp_lacks(problem, instance):
            raise InputError(f"{lack}, so it gives no reference")
        self._problem, self._instance = problem, instance
        self._depots = max(instance["depots"], 1)  # a tour without a depot is cut at node 0
        self._nodes = len(instance["distance_matrix"])
        self._scale = _scale_for(longest_useful(instance["distance_matrix"]))
        self._load_scale = _scale_for(instance.get("capacity", 1))
        self._activities = self._number_activities()
        distances, max_distance = self._distances()
        self.data = pyvrp.ProblemData(
            locations=[pyvrp.Location(0, 0) for _ in range(self._nodes)],
            clients=[] if problem.has("pairs") else self._clients(prize_weight),
            shipments=self._shipments() if problem.has("pairs") else [],
            depots=[pyvrp.Depot(depot) for depot in range(self._depots)],
            vehicle_types=[self._vehicles(depot, max_distance) for depot in range(self._depots)],
            distance_matrices=[distances],
            duration_matrices=[self._durations()],
        )

    def to_solution(self, routes: Routes) -> pyvrp.Solution:
        if self._instance["depots"] == 0:
            routes = [route[route.index(0) :] + route[: route.index(0)] for route in routes]
        trips = [
            pyvrp.Route(self.data, [pyvrp.Activity(*self._activities[n]) for n in stops], depot)
            for depot, *stops in routes
            if stops
        ]
        return pyvrp.Solution(self.data, trips)

    def to_routes(self, solution: pyvrp.Solution) -> Routes:
        nodes = {activity: node for node, activity in self._activities.items()}
        return [
            [route.start_depot(), *(nodes[a.type, a.idx] for a in route if not a.is_depot())]
            for route in solution.routes()
        ]

    def distance(self, solution: pyvrp.Solution) -> float:
        """The length of a solution, in the instance's own units."""
        return solution.distance() / self._scale

    def _number_activities(self) -> dict[int, tuple[pyvrp.ActivityType, int]]:
        kinds = pyvrp.ActivityType
        if not self._problem.has("pairs"):
            customers = range(self._depots, self._nodes)
            return {node: (kinds.CLIENT, index) for index, node in enumerate(customers)}
        return {
            node: (kind, index)
            for index, pair in enumerate(self._instance["pairs"])
            for node, kind in zip(pair, (kinds.PICKUP, kinds.DELIVERY), strict=True)
        }

    def _legs(self, matrix: ArrayLike) -> _Matrix:
        """A matrix in PyVRP's units. Forbidden arcs stay prohibitive, but overflow no sum."""
        prohibitive = _TOURS * self._nodes * (longest_useful(matrix) or 1)
        legs = _up(np.minimum(matrix, prohibitive), self._scale)
        if self._problem.has("open_routes"):
            legs[:, : self._depots] = 0
        return legs

    def _distances(self) -> tuple[_Matrix, int]:
        """The matrix, and the longest route allowed."""
        distances = self._legs(self._instance["distance_matrix"])
        limit = int(distances.max(axis=1).sum())
        if self._problem.has("distance_limit"):
            limit = int(_down(self._instance["distance_limit"], self._scale))
        if self._problem.has("backhaul_priority"):
            demand = np.array(self._instance["demand"])
            distances[np.ix_(demand < 0, demand > 0)] = limit + 1
        return distances, limit

    def _durations(self) -> _Matrix:
        if "service_time" not in self._instance:
            return np.zeros((self._nodes, self._nodes), dtype=np.int64)
        return self._legs(
            self._instance.get("duration_matrix") or self._instance["distance_matrix"]
        )

    def _window(self, node: int) -> dict[str, Any]:
        if not self._problem.has("time_windows"):
            return {}
        opens, closes = self._instance["time_windows"][node]
        late = int(_down(closes, self._scale))
        window = {"tw_early": min(int(_up(opens, self._scale)), late), "tw_late": late}
        if node < self._depots and self._problem.has("open_routes"):
            del window["tw_late"]
        return window

    def _clients(self, prize_weight: float) -> list[pyvrp.Client]:
        demand = np.array(self._instance.get("demand", [0] * self._nodes))
        loads = _up(np.abs(demand), self._load_scale)
        service = _up(self._instance.get("service_time", [0] * self._nodes), self._scale)
        prizes = _up(self._cost_of_skipping(prize_weight), self._scale)
        return [
            pyvrp.Client(
                node,
                delivery=[int(loads[node]) if demand[node] > 0 else 0],
                pickup=[int(loads[node]) if demand[node] < 0 else 0],
                service_duration=int(service[node]),
                prize=int(prizes[node]),
                required=not self._problem.optional_customers,
                **self._window(node),
            )
            for node in range(self._depots, self._nodes)
        ]

    def _cost_of_skipping(self, prize_weight: float) -> NDArray[np.float64]:
        instance, nothing = self._instance, [0.0] * self._nodes
        prize = np.array(instance.get("realised_prize", instance.get("prize", nothing)))
        return np.array(instance.get("penalty", nothing)) + prize_weight * prize

    def _shipments(self) -> list[pyvrp.Shipment]:
        loads = _up(self._instance.get("demand", [0] * self._nodes), self._load_scale)
        return [
            pyvrp.Shipment(pickup, delivery, amount=[int(loads[delivery])])
            for pickup, delivery in self._instance["pairs"]
        ]

    def _vehicles(self, depot: int, max_distance: int) -> pyvrp.VehicleType:
        instance = self._instance
        fleet = [1 if self._problem.one_route else self._nodes - self._depots]
        fleet += [instance[k] for k in ("max_vehicles", "max_vehicles_per_depot") if k in instance]
        limits = self._window(depot)
        if self._problem.has("duration_limit"):
            limits["shift_duration"] = int(_down(instance["duration_limit"], self._scale))
        return pyvrp.VehicleType(
            num_available=min(fleet),
            capacity=[int(_down(instance.get("capacity", 1), self._load_scale))],
            start_depot=depot,
            end_depot=depot,
            max_distance=max_distance,
            **limits,
        )


def _scale_for(largest: float) -> float:
    """The power of ten that gives `largest` its digits."""
    return 10.0 ** (_DIGITS - math.floor(math.log10(largest or 1)))


def _up(values: ArrayLike, scale: float) -> NDArray[np.int64]:
    return np.ceil(np.asarray(values) * scale - _NOISE).clip(max=_LARGEST).astype(np.int64)


def _down(values: ArrayLike, scale: float) -> NDArray[np.int64]:
    return np.floor(np.asarray(values) * scale + _NOISE).clip(max=_LARGEST).astype(np.int64)
