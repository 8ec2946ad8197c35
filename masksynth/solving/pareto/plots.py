"""Drawing a front, with the routes at its ends and its knee."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from masksynth._util.text import printable
from masksynth.solving.pareto.front import Front
from masksynth.solving.plots import draw_routes, save_png


def plot_front(front: Front, title: str, path: Path) -> None:
    """Write a PNG. A Bi-TSP's last tour is drawn on the points of its second cost."""
    figure = Figure(figsize=(12, 8.5), layout="constrained")
    panels = figure.subplot_mosaic("FFF;ABC")
    points, names = np.array(front.points), front.objective_names
    chart = panels["F"]
    chart.step(*points.T, where="post", color="lightgrey")
    chart.plot(*points.T, "o", markersize=4 if len(points) < 200 else 1.5)
    chart.set(xlabel=names[0], ylabel=names[1])
    chart.set_title(printable(title), parse_math=False, fontsize=11)
    file = front.file
    second_map = replace(file, positions=file.instance.get("coordinates_2", file.positions))
    shown = [
        (f"least {names[0]}", front.members[0], file),
        ("knee", front.knee, file),
        (f"least {names[1]}", front.members[-1], second_map),
    ]
    for letter, marker, (label, member, drawn_on) in zip("ABC", "sD^", shown, strict=True):
        first, second = member.objectives
        chart.plot(first, second, marker, markersize=10, fillstyle="none", label=label)
        draw_routes(panels[letter], drawn_on, member.routes)
        panels[letter].set_title(f"{label}: {first:.6g}, {second:.6g}", fontsize=10)
    chart.legend()
    save_png(figure, path, dpi=120)
