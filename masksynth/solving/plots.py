"""Drawing routes."""

import io
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.linalg import eigh

from masksynth._util.folders import write_file
from masksynth._util.text import printable
from masksynth.checkers.common import way
from masksynth.formats.forbidden_arcs import longest_useful
from masksynth.formats.instances import InstanceFile
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import Routes

_COLOURS = [*colormaps["tab10"](range(10)), *colormaps["Dark2"](range(8))]


def plot_routes(file: InstanceFile, routes: Routes, title: str, path: Path) -> None:
    """Write a PNG. A bare Figure needs no display, and leaves pyplot's global state alone."""
    figure = Figure(figsize=(7, 7), layout="constrained")
    axes = figure.subplots()
    draw_routes(axes, file, routes)
    axes.set_title(printable(title), parse_math=False, fontsize=11)
    save_png(figure, path, dpi=130)


def save_png(figure: Figure, path: Path, dpi: int) -> None:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=dpi)
    write_file(path, image.getvalue())


def draw_routes(axes: Axes, file: InstanceFile, routes: Routes) -> None:
    """Draw each route in its own colour, with dashes to and from the ends of its day.

    Depots are squares, places triangles and unvisited nodes crosses.
    """
    points = np.array(file.positions) if file.positions else estimated_positions(file)
    depots, dot = file.instance["depots"], min(5.0, 45 / len(points) ** 0.5)
    view = builtin_view(file.problem, file.instance)
    places = list(view.get("places", ()))
    for number, route in enumerate(routes):
        colour = _COLOURS[number % len(_COLOURS)]
        axes.plot(*points[route].T, "-o", color=colour, linewidth=1, markersize=dot)
        nodes = way(view, route)
        first = nodes.index(route[0])
        for leg in (nodes[: first + 1], nodes[first + len(route) - 1 :]):
            if len(leg) > 1:
                axes.plot(*points[leg].T, "--", color=colour, linewidth=0.7)
    left_out = sorted(set(range(depots, len(points))).difference(places, *routes))
    axes.plot(*points[left_out].T, "x", color="grey", markersize=dot)
    axes.plot(*points[:depots].T, "s", color="black", markersize=9)
    if places:
        axes.plot(*points[places].T, "^", color="black", markersize=9)
    axes.set_aspect("equal", adjustable="datalim")
    if not file.positions:
        axes.set(xticks=[], yticks=[], xlabel="positions are estimated from the distances")


def estimated_positions(file: InstanceFile) -> NDArray[np.float64]:
    """Points `[nodes, 2]` whose distances resemble the matrix: classical scaling."""
    distances = np.array(file.instance["distance_matrix"])
    distances = distances.clip(max=longest_useful(distances))
    squares = ((distances + distances.T) / 2) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = eigh(-centred / 2, subset_by_index=[len(squares) - 2, len(squares) - 1])
    return (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
