"""Solomon's and Gehring and Homberger's CVRPTW files."""

import re
from itertools import dropwhile

from masksynth.errors import InputError
from masksynth.formats.lines import Parsed, lines_of, next_line, numbered_rows
from masksynth.formats.rounding import Rounding

_FLEET_HEADER = re.compile(r"^[ \t]*NUMBER[ \t]+CAPACITY[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COLUMNS = ("CUST NO.", "x", "y", "demand", "ready time", "due date", "service time")


def recognises(head: str) -> bool:
    return _FLEET_HEADER.search(head) is not None


def parse(text: str, source: str) -> Parsed:
    lines = lines_of(text, source)
    next(line for line in lines if _FLEET_HEADER.match(line.text))
    fleet = next_line(lines, source, "the values of NUMBER and CAPACITY")
    vehicles, capacity = fleet.columns("VEHICLE", "NUMBER", "CAPACITY")
    table = dropwhile(lambda line: line.text.upper().startswith("CUST"), lines)
    rows = numbered_rows(
        (line for line in table if line.text.upper() != "EOF"), "CUSTOMER", _COLUMNS
    )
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
