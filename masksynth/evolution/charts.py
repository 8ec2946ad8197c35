"""Charts for reports and papers. matplotlib is slow to load, so only drawing one loads it."""

from __future__ import annotations

import io
import itertools
import threading
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from masksynth._util.text import printable
from masksynth.evolution.log import Judged, RunRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The colours of `style.css`, which also turns a chart over for a dark page.
INK, SOFT, LINE, BLUE = "#1c2128", "#59636e", "#d8dde3", "#0072b2"
GOOD, NEAR, BAD = "#1a7f37", "#b26a00", "#cf222e"
NO_MARGINS = 0, 0, 1, 1

_STYLE = {
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "masksynth",  # the same log gives the same page
    "pdf.fonttype": 42,  # publishers refuse type 3
    "text.parse_math": False,
    "font.size": 9,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], SOFT),
    **dict.fromkeys(["axes.edgecolor", "grid.color"], LINE),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
}
_DRAWING = threading.Lock()  # matplotlib's style is global, and a comparison's runs are threads
_UNTOLD = {"svg": ["Creator", "Date", "Format", "Type"], "pdf": ["Creator", "CreationDate"]}
_LINEAGE_STEP = 76, 40  # pixels


def svg(
    description: str,
    draw: Callable[[Axes], None],
    pixels: tuple[float, float] = (530, 260),
    area: tuple[float, float, float, float] = (0.1, 0.17, 0.85, 0.8),
) -> Markup:
    """What `draw` puts on axes that take `area` of the picture: left, bottom, width and height."""
    return inline(description, pictures(draw, pixels, area, ["svg"])["svg"])


def pictures(
    draw: Callable[[Axes], None],
    pixels: tuple[float, float],
    area: tuple[float, float, float, float],
    formats: Sequence[str],
) -> dict[str, bytes]:
    """The same as a file's content in each format, "svg" or "pdf"."""
    files = {name: io.BytesIO() for name in formats}
    with _DRAWING:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser finds a font
            figure = Figure(figsize=(pixels[0] / 96, pixels[1] / 96))
            draw(figure.add_axes(area))
            for name, file in files.items():
                untold = dict.fromkeys(_UNTOLD[name])
                figure.savefig(file, format=name, transparent=True, metadata=untold)
    return {name: file.getvalue() for name, file in files.items()}


def inline(description: str, svg_file: bytes) -> Markup:
    rest = svg_file.decode().partition("<svg")[2].replace(' target="_blank"', "")
    return Markup(f'<svg role="img" aria-label="{escape(description)}"{rest}')


def share_against(axes: Axes, label: str, largest: float, in_dollars: bool = False) -> None:
    """Lay out axes for shares from 0 to 100%, against a spend from 0 to `largest`."""
    from matplotlib.ticker import MaxNLocator

    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=not in_dollars)
    ticks = locator.tick_values(0, largest or 1)
    labels = [f"{'$' * in_dollars}{tick:,.7f}".rstrip("0").rstrip(".") for tick in ticks]
    axes.set_xticks(ticks, labels)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    axes.set(xlabel=label, xlim=(-0.02 * ticks[-1], 1.02 * ticks[-1]), ylim=(-0.04, 1.04))
    axes.grid(axis="y")
    axes.set_axisbelow(True)


def staircase(axes: Axes, points: Sequence[tuple[float, float]], **style: Any) -> None:
    """A line from the origin to the right edge, at the highest of `points` so far."""
    spends, shares = zip((0.0, 0.0), *points, (axes.get_xlim()[1], 0.0), strict=True)
    axes.step(spends, [*itertools.accumulate(shares, max)], where="post", **style)


def colour_of(judged: Judged, near_misses: Collection[str] = ()) -> str:
    if judged.verdict.accepted:
        return GOOD
    return NEAR if judged.verdict.sound or judged.verdict.verdict in near_misses else BAD


def dots(
    axes: Axes, points: Sequence[tuple[float, float]], of: Sequence[Judged], **style: Any
) -> None:
    """A dot for each candidate, which links to its card."""
    links = [f"#candidate-{judged.number}" for judged in of]
    axes.scatter(*zip(*points, strict=True), urls=links, zorder=3, **style)


def climbs(record: RunRecord) -> dict[str, Markup]:
    """The grades against queries and against tokens, by the chart's title. Empty without any."""
    graded = [judged for judged in record.candidates if judged.verdict.grade is not None]
    tokens = [0, *itertools.accumulate(reply.estimated_usage.total for reply in record.replies)]
    tokens_unit = "tokens" if all(reply.usage for reply in record.replies) else "tokens (estimated)"

    def climb(unit: str, spent: Sequence[int]) -> tuple[str, Markup]:
        places = {j.number: (spent[j.queries_used], j.verdict.grade) for j in graded}

        def draw(axes: Axes) -> None:
            share_against(axes, unit, spent[-1])
            _join_to_parents(axes, graded, places)
            staircase(axes, [*places.values()], color=BLUE)
            dots(axes, [*places.values()], graded, color=[*map(colour_of, graded)], s=25)

        return f"Best score by {unit}", svg(f"Best score by {unit}", draw)

    spends = {"queries": range(len(tokens)), tokens_unit: tokens} if graded else {}
    return dict(itertools.starmap(climb, spends.items()))


def lineage(candidates: Sequence[Judged], near_misses: Collection[str] = ()) -> Markup:
    """Each candidate stands one column to the right of its latest parent."""
    places: dict[int, tuple[float, float]] = {}
    for judged in candidates:
        column = 1 + max((places[p][0] for p in judged.parents if p in places), default=-1)
        places[judged.number] = column, sum(each == column for each, _ in places.values())
    columns, rows = (1 + max(values) for values in zip(*places.values(), strict=True))

    def draw(axes: Axes) -> None:
        axes.set(xlim=(-0.25, columns), ylim=(rows - 0.5, -0.5))
        axes.set_axis_off()
        _join_to_parents(axes, candidates, places)
        rings = [colour_of(judged, near_misses) for judged in candidates]
        dots(axes, [*places.values()], candidates, s=380, c="white", edgecolors=rings, lw=2)
        for judged in candidates:
            x, y = places[judged.number]
            axes.text(x, y, str(judged.number), color=INK, ha="center", va="center_baseline")
            axes.text(x + 0.2, y - 0.18, printable(judged.operator)[:7])

    across, down = _LINEAGE_STEP
    return svg("Lineage", draw, (across * (columns + 0.25), down * rows), NO_MARGINS)


def _join_to_parents(
    axes: Axes, candidates: Sequence[Judged], places: Mapping[int, tuple[float, float]]
) -> None:
    for judged in candidates:
        for parent in filter(places.__contains__, judged.parents):
            ends = zip(places[parent], places[judged.number], strict=True)
            axes.plot(*ends, color=SOFT, alpha=0.55, lw=0.8, gid=f"edge-{parent}-{judged.number}")
