"""An instance as the search reads it: costs, neighbours, jobs and the fleet."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem

Matrix = Sequence[Sequence[float]]

NEIGHBOURS = 80
CANDIDATE_ARCS = 7
# Lists are the fastest to index, but take four times the memory of a view and are slow to make.
LARGEST_LISTED_MATRIX = 400


class Network:
    """Costs and structure only: nothing here says whether a route is feasible.

    A *job* is what moves as a whole: a customer, or a pickup with its delivery. It goes by the
    number of its first node. A problem without a depot has its tour begin at node 0.
    """

    def __init__(
        self, problem: Problem, instance: Instance, costs: np.ndarray | None = None
    ) -> None:
        self.problem = problem
        self.instance = instance
        matrix = np.array(instance["distance_matrix"] if costs is None else costs, dtype=float)
        self.size = len(matrix)
        self.homes = range(max(instance["depots"], 1))
        self.customers = range(len(self.homes), self.size)
        np.fill_diagonal(matrix, 0)
        if problem.has("open_routes"):
            matrix[:, self.homes] = 0
        self._matrix = matrix
        self.symmetric = bool(np.array_equal(matrix, matrix.T))
        self.out = _rows(matrix)
        self.into = self.out if self.symmetric else _rows(np.ascontiguousarray(matrix.T))
        self.longest_arc = float(matrix.max()) or 1.0
        self.tolerance = 1e-10 * self.longest_arc
        self._neighbours: dict[int, list[int]] = {}
        self._successors: dict[int, list[int]] = {}

        self.delivery: dict[int, int] = dict(instance["pairs"]) if problem.has("pairs") else {}
        self.job_of = list(range(self.size))
        for pickup, delivery in self.delivery.items():
            self.job_of[delivery] = pickup
        self.jobs = [node for node in self.customers if self.job_of[node] == node]

        self.vehicles = 1 if problem.one_route else instance.get("max_vehicles", math.inf)
        self.vehicles_per_depot = instance.get("max_vehicles_per_depot", math.inf)
        self.fleet_is_limited = min(self.vehicles, self.vehicles_per_depot) < math.inf

    def neighbours(self, node: int) -> list[int]:
        """The customers closest to `node` in either direction, itself among them."""
        if node not in self._neighbours:
            apart = self._matrix[node]
            if not self.symmetric:
                apart = np.minimum(apart, self._matrix[:, node])
            first = self.customers.start
            self._neighbours[node] = (_smallest(apart[first:], NEIGHBOURS) + first).tolist()
        return self._neighbours[node]

    def successors(self, node: int) -> list[int]:
        """The few other nodes that are cheapest to go to from `node`, cheapest first."""
        if node not in self._successors:
            closest = _smallest(self._matrix[node], CANDIDATE_ARCS + 1).tolist()
            self._successors[node] = [other for other in closest if other != node]
        return self._successors[node]

    def fleet_suffices(self, depots: Iterable[int]) -> bool:
        """Whether there are vehicles for one route from each of `depots`, repeats included."""
        used = Counter(depots)
        return (
            used.total() <= self.vehicles
            and max(used.values(), default=0) <= self.vehicles_per_depot
        )

    def penalties(self) -> list[float]:
        """What leaving out each node's job costs, in units of distance."""
        if self.problem.maximises:
            # Prize comes first, but a shorter route must count too: it makes room for more.
            prizes = self.instance["prize"]
            budget = min(self.instance["distance_limit"], self.size * self.longest_arc) or 1.0
            rate = 2.5 * budget / (sum(prizes) or 1.0)
            return [rate * prize for prize in prizes]
        if self.problem.optional_customers:
            return list(self.instance["penalty"])
        return [10 * self.longest_arc] * self.size


def _rows(matrix: np.ndarray) -> Matrix:
    if len(matrix) <= LARGEST_LISTED_MATRIX:
        return matrix.tolist()
    return [row.data for row in matrix]


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` smallest values, in rising order of value."""
    chosen = np.argpartition(values, min(count, len(values)) - 1)[:count]
    return chosen[np.argsort(values[chosen], kind="stable")]
