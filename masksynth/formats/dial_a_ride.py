"""Cordeau's dial-a-ride files. The shipped spec `darp` states their limits on rides and routes."""

from masksynth.formats.lines import Parsed, leading_widths, lines_below_title, numbered_rows

_HEADER = ("vehicles", "stops", "longest route", "capacity", "longest ride")
_COLUMNS = ("the node's number", "x", "y", "service", "load", "open", "close")


def recognises(head: str) -> bool:
    return leading_widths(head) == [len(_HEADER), len(_COLUMNS)]


def parse(text: str, source: str) -> Parsed:
    lines = lines_below_title(text, source)
    header = next(lines)
    vehicles, stops, duration, capacity, ride = header.columns("the first line", *_HEADER)
    rows = numbered_rows(lines, "a node", _COLUMNS)
    requests = (len(rows) - 1) // 2
    if not requests or stops not in (2 * requests, requests):  # some copies count the requests
        raise header.error(
            f"the first line announces {stops} stops, but {len(rows) - 1} rows follow the depot's"
        )
    if len(rows) % 2 == 0:  # the depot again, with the window for coming back
        closing = rows.pop()
        if closing[1:3] != rows[0][1:3]:
            raise header.error("routes that end away from the depot are not modelled")
        rows[0][6] = closing[6]
    data = {
        "variant": "pdcvrptw",
        "coordinates": [row[1:3] for row in rows],
        "demand": [-row[4] for row in rows],  # ours is negative at a pickup
        "capacity": capacity,
        "time_windows": [row[5:7] for row in rows],
        "service_time": [row[3] for row in rows],
        "pairs": [[pickup, pickup + requests] for pickup in range(1, requests + 1)],
        "max_vehicles": header.to_count(vehicles, "the number of vehicles"),
        "max_ride": ride,
        "max_duration": duration,
    }
    return Parsed(data, shipped_spec="darp")
