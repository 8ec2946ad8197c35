"""Where things go in a report's pictures. The templates turn these positions into SVG."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx

from masksynth.judge import Witness
from masksynth.synthesis.records.events import Judged

PagePoint = tuple[float, float]

CHART_WIDTH, CHART_HEIGHT = 440, 200
MAP_SIZE = 260
_LINEAGE_STEP = 76, 40


@dataclass(frozen=True)
class ChartAxis:
    """From 0 to a round number."""

    ticks: Sequence[float]

    @classmethod
    def up_to(cls, largest: float, whole: bool = False) -> "ChartAxis":
        largest = largest or 1
        power = 10.0 ** math.floor(math.log10(largest / 5))
        step = next(n * power for n in (1, 2, 5, 10) if n * power * 5 >= largest)
        step = max(step, 1) if whole else step
        return cls([step * tick for tick in range(math.ceil(largest / step) + 1)])

    def x(self, value: float) -> float:
        return CHART_WIDTH * value / self.ticks[-1]

    @staticmethod
    def y(share: float) -> float:
        return CHART_HEIGHT * (1 - share)

    def staircase(self, steps: Sequence[PagePoint]) -> str:
        """An SVG path from (0, 0) that rises to each (value, share) in turn."""
        moves = (f"H{self.x(value):.1f}V{self.y(share):.1f}" for value, share in steps)
        return f"M0 {CHART_HEIGHT}{''.join(moves)}H{CHART_WIDTH}"


@dataclass(frozen=True)
class Climb:
    """Graded candidates against what had been spent on reaching them."""

    axis: ChartAxis
    points: dict[int, PagePoint]  # the spend and the grade, by candidate number
    descents: list[tuple[int, int]]  # a parent's number and its child's

    @property
    def best_so_far(self) -> str:
        spends, grades = zip(*self.points.values(), strict=True)
        return self.axis.staircase([*zip(spends, itertools.accumulate(grades, max), strict=True)])

    @property
    def places(self) -> dict[int, PagePoint]:
        return {
            n: (self.axis.x(spent), self.axis.y(grade)) for n, (spent, grade) in self.points.items()
        }

    @property
    def edges(self) -> list[tuple[PagePoint, PagePoint]]:
        places = self.places
        return [(places[a], places[b]) for a, b in self.descents if a in places and b in places]


@dataclass(frozen=True)
class Lineage:
    places: dict[int, PagePoint]  # by candidate number
    edges: list[tuple[PagePoint, PagePoint]]
    width: float
    height: float


def lineage(candidates: Sequence[Judged]) -> Lineage:
    """Each candidate stands one column to the right of its latest parent."""
    graph = nx.DiGraph()
    graph.add_nodes_from(judged.number for judged in candidates)
    graph.add_edges_from(
        (parent, judged.number)
        for judged in candidates
        for parent in judged.parents
        if parent in graph and parent < judged.number
    )
    across, down = _LINEAGE_STEP
    places = {
        number: (across * column + 20.0, down * (row + 0.5))
        for column, generation in enumerate(nx.topological_generations(graph))
        for row, number in enumerate(sorted(generation))
    }
    return Lineage(
        places,
        [(places[parent], places[child]) for parent, child in graph.edges],
        width=max((x for x, _ in places.values()), default=0) + across,
        height=max((y for _, y in places.values()), default=0) + down / 2,
    )


@dataclass(frozen=True)
class Map:
    points: list[PagePoint]
    depots: int
    legs: list[tuple[PagePoint, PagePoint]]  # the tour so far
    move: tuple[PagePoint, PagePoint] | None  # the one that the mask is wrong about
    to_scale: bool
    radius: float


def draw_witness(witness: Witness) -> Map:
    """Nodes stand on a circle if the instance has no coordinates, or they would hide each other."""
    instance, tour = witness.instance, witness.tour
    nodes, depots = len(instance["distance_matrix"]), instance.get("depots", 1)
    radius = 11.0 if nodes <= 12 else 4.0
    points = _fitted(instance["coordinates"]) if instance.get("coordinates") else []
    to_scale = bool(points) and (nodes > 12 or _is_legible(points, radius))
    if not to_scale:
        angles = (2 * math.pi * node / nodes for node in range(nodes))
        points = _fitted([(math.sin(angle), math.cos(angle)) for angle in angles])

    def arrow(start: int, end: int) -> tuple[PagePoint, PagePoint]:
        (x1, y1), (x2, y2) = points[start], points[end]
        gap = min(0.4, (radius + 2) / (math.dist(points[start], points[end]) or 1))
        dx, dy = (x2 - x1) * gap, (y2 - y1) * gap
        return (x1 + dx, y1 + dy), (x2 - dx, y2 - dy)

    legs, home = [], tour[0] if tour else 0
    for start, end in itertools.pairwise(tour):
        # A depot in a tour begins the next route; the vehicle itself goes back to its own.
        legs.append(arrow(start, home if end < depots else end))
        home = end if end < depots else home
    move = arrow(tour[-1], witness.node) if tour and witness.node is not None else None
    return Map(points, depots, legs, move, to_scale, radius)


def _fitted(coordinates: Sequence[Sequence[float]]) -> list[PagePoint]:
    xs, ys = zip(*coordinates, strict=True)
    scale = (MAP_SIZE - 40) / (max(max(xs) - min(xs), max(ys) - min(ys)) or 1)
    middle_x, middle_y = (max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2
    half = MAP_SIZE / 2
    return [(half + (x - middle_x) * scale, half - (y - middle_y) * scale) for x, y in coordinates]


def _is_legible(points: Sequence[PagePoint], radius: float) -> bool:
    apart = all(math.dist(a, b) > 3 * radius for i, a in enumerate(points) for b in points[:i])
    on_one_line = any(len(set(values)) == 1 for values in zip(*points, strict=True))
    return apart and not (on_one_line and len(points) > 2)
