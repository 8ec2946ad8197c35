"""The prefix tree of every way to finish a tour, whatever the instance.

Its shape depends only on the numbers of depots and customers, so it is built once. Labelling an
instance is then a checker call for each leaf or each route, and array operations.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from urs_core.instances.batch import Instances
from urs_core.instances.kinds import Kinds
from urs_core.problem.problem import Problem
from urs_core.tours.padded import to_routes

Tour = tuple[int, ...]
Flags = NDArray[np.bool_]
TreeIndices = NDArray[np.int64]


@dataclass(frozen=True)
class Shape:
    """What decides which tours exist, before any constraint judges them."""

    depots: int
    nodes: int
    one_route: bool
    optional_customers: bool
    free_start: bool
    kinds: Kinds | None = None

    @classmethod
    def of(cls, problem: Problem, instances: Instances) -> "Shape":
        flags = problem.one_route, problem.optional_customers, problem.free_start
        return cls(instances.depots, instances.nodes, *flags, instances.kinds)

    def starts(self) -> range:
        return range(self.nodes if self.free_start else max(self.depots, 1))

    def remaining(self, tour: Tour) -> list[int]:
        seen = set(tour)
        return [node for node in range(self.depots, self.nodes) if node not in seen]

    def finished(self, tour: Tour) -> bool:
        went_home = self.one_route and len(tour) > 1 and tour[-1] < self.depots
        return went_home or not self.remaining(tour)

    def moves(self, tour: Tour) -> list[int]:
        """The next nodes that repeat no customer and leave no route empty."""
        if not tour:
            return list(self.starts())
        if self.finished(tour):
            return []
        may_go_home = self.optional_customers if self.one_route else tour[-1] >= self.depots
        return [*range(self.depots if may_go_home else 0), *self.remaining(tour)]

    def routes(self, tour: Tour) -> list[list[int]]:
        return to_routes(tour, self.depots, self.one_route)

    def plain(self, routes: list[list[int]]) -> list[list[int]]:
        """Routes as a user's checker gets them: with vehicles, in place of copies of a depot."""
        return self.kinds.plain_routes(routes) if self.kinds else routes

    def first_malformed(self, tour: Tour) -> int | None:
        """The index of the first stop that is not among `moves`."""
        seen = {tour[0]}
        for step, (here, node) in enumerate(pairwise(tour), 1):
            if node >= self.depots:
                wrong = node in seen
            else:
                wrong = not self.optional_customers if self.one_route else here < self.depots
            if wrong:
                return step
            seen.add(node)
        return None

    def last_route(self, tour: Tour) -> Tour:
        """The part of the tour from its last depot on."""
        start = len(tour) - 1
        while start > 0 and tour[start] >= self.depots:
            start -= 1
        return tour[start:]


@dataclass(frozen=True, eq=False)
class Level:
    """All prefixes of one length. TreeIndices in `children` count within the next level."""

    tours: list[Tour]
    parent: TreeIndices  # [prefixes]
    children: TreeIndices  # [prefixes, nodes], -1 where there is no such move
    leaf: TreeIndices  # [prefixes], the index among the tree's finished tours, else -1

    @cached_property
    def array(self) -> TreeIndices:
        return np.array(self.tours, dtype=np.int64)


class Tree:
    """Every tour that begins with `root`, level by level."""

    def __init__(self, shape: Shape, root: Tour) -> None:
        self.shape = shape
        self.levels: list[Level] = []
        self.finished: list[Tour] = []
        tours, parents = [root], [0]
        while tours:
            tours, parents = self._add_level(tours, parents)

    def _add_level(self, tours: list[Tour], parents: list[int]) -> tuple[list[Tour], list[int]]:
        children = np.full((len(tours), self.shape.nodes), -1)
        leaf = np.full(len(tours), -1)
        longer: list[Tour] = []
        longer_parents: list[int] = []
        for index, tour in enumerate(tours):
            moves = self.shape.moves(tour)
            if not moves:
                leaf[index] = len(self.finished)
                self.finished.append(tour)
            for node in moves:
                children[index, node] = len(longer)
                longer.append((*tour, node))
                longer_parents.append(index)
        self.levels.append(Level(tours, np.array(parents), children, leaf))
        return longer, longer_parents

    @cached_property
    def solutions(self) -> list[list[list[int]]]:
        return [self.shape.routes(tour) for tour in self.finished]

    @cached_property
    def plain_solutions(self) -> list[list[list[int]]]:
        return list(map(self.shape.plain, self.solutions))

    @cached_property
    def route_table(self) -> tuple[list[list[int]], TreeIndices]:
        """The distinct routes, and each solution as indices of them, padded with its first."""
        numbers: dict[Tour, int] = {}
        rows = [
            [numbers.setdefault(tuple(route), len(numbers)) for route in routes]
            for routes in self.solutions
        ]
        width = max(map(len, rows))
        table = np.array([row + row[:1] * (width - len(row)) for row in rows])
        return [list(route) for route in numbers], table

    @cached_property
    def situations(self) -> list[TreeIndices]:
        """Per level, a number for each prefix that is equal where the current route is."""
        numbers: dict[Tour, int] = {}
        return [
            np.array(
                [numbers.setdefault(self.shape.last_route(t), len(numbers)) for t in level.tours]
            )
            for level in self.levels
        ]

    def completable(self, feasible: Flags) -> list[Flags]:
        """Per level [instances, prefixes], from the feasibility of [instances, finished tours]."""
        result: list[Flags] = []
        below = np.zeros((len(feasible), 0), dtype=bool)
        for level in reversed(self.levels):
            below = look_up(feasible, level.leaf) | look_up(below, level.children).any(-1)
            result.append(below)
        return result[::-1]


def look_up(flags: Flags, index: TreeIndices) -> Flags:
    """`flags[:, index]`, where the index -1 gives False."""
    return np.pad(flags, ((0, 0), (0, 1)))[:, index]


@lru_cache(maxsize=32)
def tree_of(shape: Shape, root: Tour = ()) -> Tree:
    return Tree(shape, root)
