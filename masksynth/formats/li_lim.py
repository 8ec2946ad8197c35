"""Li and Lim's files for pickup and delivery with time windows."""

from itertools import takewhile

from masksynth.errors import InputError
from masksynth.formats import distances
from masksynth.formats.lines import Parsed, leading_widths, lines_below_title, numbered_rows

_COLUMNS = (
    "the task's number",
    "x",
    "y",
    "demand",
    "open",
    "close",
    "service",
    "pickup",
    "delivery",
)


def recognises(head: str) -> bool:
    return leading_widths(head) == [3, len(_COLUMNS)]


def parse(text: str, source: str) -> Parsed:
    lines = lines_below_title(text, source)
    header = next(lines)
    vehicles, capacity, speed = header.columns("the first line", "vehicles", "capacity", "speed")
    rows = numbered_rows(takewhile(lambda line: line.text != "-1", lines), "a task", _COLUMNS)
    points = [row[1:3] for row in rows]
    data = {
        "variant": "pdcvrptw",
        "coordinates": points,
        "demand": [-row[3] for row in rows],  # ours is negative at a pickup
        "capacity": capacity,
        "time_windows": [row[4:6] for row in rows],
        "service_time": [row[6] for row in rows],
        "pairs": _pairs([row[7:] for row in rows], source),
        "max_vehicles": header.to_count(vehicles, "the number of vehicles"),
        "minimise_vehicles": True,
    }
    if speed not in (0, 1):  # the larger files have 0, and mean 1
        data["duration_matrix"] = distances.euclidean(points) / speed
    return Parsed(data)


def _pairs(links: list[list[float]], source: str) -> list[list[float]]:
    """A pickup's row names its delivery, and a delivery's its pickup. The other column is 0."""
    row_of: dict[float, list[float]] = dict(enumerate(links))
    for task, (pickup, delivery) in enumerate(links[1:], start=1):
        partner = pickup or delivery
        if partner not in row_of:
            raise InputError(
                f"{source}: task {task} is paired with {partner}, which is not listed; "
                "the file may be cut off"
            )
        if (pickup and delivery) or row_of[partner] != ([0, task] if pickup else [task, 0]):
            raise InputError(
                f"{source}: task {task} must name either its pickup or its delivery, "
                "and that task must name it in turn"
            )
    return [[task, delivery] for task, (_, delivery) in enumerate(links) if task and delivery]
