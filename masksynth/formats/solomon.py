"""Solomon's and Gehring and Homberger's CVRPTW files."""

import re
from collections.abc import Iterator

from masksynth.errors import InputError
from masksynth.formats.lines import MAX_NODES, Line, Parsed, lines_of, next_line
from masksynth.formats.rounding import Rounding

_FLEET_HEADER = re.compile(r"^[ \t]*NUMBER[ \t]+CAPACITY[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COLUMNS = ("number", "x", "y", "demand", "ready time", "due date", "service time")


def recognises(head: str) -> bool:
    return _FLEET_HEADER.search(head) is not None


def parse(text: str, source: str) -> Parsed:
    lines = lines_of(text, source)
    next(line for line in lines if _FLEET_HEADER.match(line.text))
    fleet = next_line(lines, source, "the values of NUMBER and CAPACITY")
    vehicles, capacity = fleet.columns("VEHICLE", "NUMBER", "CAPACITY")
    rows = list(_customer_rows(lines))
    if len(rows) < 2:
        raise InputError(f"{source}: CUSTOMER lists no customer; the file seems to be cut off")
    data = {
        "variant": "cvrptw",
        "coordinates": [row[1:3] for row in rows],
        "demand": [row[3] for row in rows],
        "capacity": capacity,
        "time_windows": [row[4:6] for row in rows],
        "service_time": [row[6] for row in rows],
        "max_vehicles": fleet.to_count(vehicles, "NUMBER"),
    }
    return Parsed(data, Rounding.TENTHS)


def _customer_rows(lines: Iterator[Line]) -> Iterator[list[float]]:
    count = 0
    for line in lines:
        if count == 0 and line.text.upper().startswith("CUST"):
            continue
        if line.text.upper() == "EOF":
            continue
        row = line.columns("CUSTOMER", *_COLUMNS)
        if row[0] != count:
            raise line.error(f"CUST NO. is {row[0]}, but {count} comes next (the depot is 0)")
        count += 1
        line.to_count(count, "the number of nodes", MAX_NODES)
        yield row
