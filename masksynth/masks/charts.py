"""The charts that only a mask's report has: validity by query, and a counterexample."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from masksynth.evolution import charts
from masksynth.evolution.log import RunRecord
from masksynth.masks.judge import Witness

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEAR_MISSES = "too_strict", "dead_end"
_MOST_NUMBERED = 12  # nodes
_LEAST_APART = 0.15  # of the map's width, for numbered nodes


def score_by_query(record: RunRecord) -> Markup:
    masks = record.candidates
    colours = [charts.colour_of(judged, NEAR_MISSES) for judged in masks]
    validity = [(judged.queries_used, judged.verdict.validity_rate or 0) for judged in masks]
    right = [(judged.queries_used, judged.verdict.right_moves or 0) for judged in masks]

    def draw(axes: Axes) -> None:
        charts.share_against(axes, "queries", len(record.replies))
        charts.staircase(axes, validity, color=charts.BLUE)
        charts.dots(axes, right, masks, c="white", edgecolors=colours, s=65)
        charts.dots(axes, validity, masks, color=colours, s=20)

    return charts.svg("Score by query", draw)


@dataclass(frozen=True)
class WitnessMap:
    """A counterexample's tour so far, and the move that the mask is wrong about."""

    points: NDArray[np.float64]  # [nodes, 2], from -0.5 to 0.5
    to_scale: bool
    depots: int
    legs: list[tuple[int, int]]
    move: tuple[int, int] | None
    wrong_node: int | None

    @classmethod
    def of(cls, witness: Witness) -> WitnessMap:
        """Nodes stand on a circle if they have no coordinates, or would hide each other."""
        instance, tour = witness.instance, witness.tour
        nodes, depots = len(instance["distance_matrix"]), instance.get("depots", 1)
        points = _fitted(np.array(instance.get("coordinates") or [(0, 0)] * nodes))
        to_scale = bool(points.any()) and (nodes > _MOST_NUMBERED or _is_legible(points))
        if not to_scale:
            angles = 2 * np.pi * np.arange(nodes) / nodes
            points = _fitted(np.column_stack([np.sin(angles), np.cos(angles)]))
        legs, home = [], tour[0] if tour else 0
        for start, end in itertools.pairwise(tour):
            # A depot in a tour begins the next route; the vehicle itself goes back to its own.
            legs.append((start, home if end < depots else end))
            home = end if end < depots else home
        move = (tour[-1], witness.node) if tour and witness.node is not None else None
        return cls(points, to_scale, depots, legs, move, witness.node)

    def svg(self) -> Markup:
        return charts.svg("The counterexample", self._draw, (260, 260), charts.NO_MARGINS)

    def _draw(self, axes: Axes) -> None:
        axes.set(xlim=(-0.59, 0.59), ylim=(-0.59, 0.59))
        axes.set_axis_off()
        numbered = len(self.points) <= _MOST_NUMBERED
        size = 16 if numbered else 6
        arrows = [(leg, charts.BLUE, "-") for leg in self.legs]
        if self.move:
            arrows.append((self.move, charts.BAD, "--"))
        for (start, end), colour, line in arrows:
            arrow = {"arrowstyle": "-|>", "shrinkA": size / 2 + 1, "shrinkB": size / 2 + 1}
            arrow |= {"color": colour, "linestyle": line, "linewidth": 1.3}
            axes.annotate("", self.points[end], self.points[start], arrowprops=arrow)
        for node, (x, y) in enumerate(self.points):
            colour = charts.BAD if node == self.wrong_node else charts.INK
            axes.plot(x, y, "s" if node < self.depots else "o", ms=size, mfc="white", mec=colour)
            if numbered:
                axes.text(x, y, str(node), color=charts.INK, ha="center", va="center_baseline")


def _fitted(points: NDArray[np.float64]) -> NDArray[np.float64]:
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return (points - middle) / (np.ptp(points, axis=0).max() or 1)


def _is_legible(points: NDArray[np.float64]) -> bool:
    apart = all(math.dist(a, b) > _LEAST_APART for a, b in itertools.combinations(points, 2))
    on_one_line = len(points) > 2 and not np.ptp(points, axis=0).all()
    return apart and not on_one_line
