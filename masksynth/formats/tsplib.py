"""TSPLIB files (TSP, ATSP, SOP) and their VRPLIB descendants, PyVRP's mixed fleets included."""

import re
from typing import Any

import numpy as np

from masksynth.formats import distances, vrplib_fleet
from masksynth.formats.lines import Parsed
from masksynth.formats.rounding import Rounding
from masksynth.formats.text import quoted
from masksynth.formats.tsplib_syntax import DEPOTS, WEIGHTS, Document, read_document

_SIGNATURE = re.compile(
    r"^[ \t]*(?:(?:NAME|TYPE|DIMENSION)[ \t]*:|[A-Z_]+_SECTION\b)", re.IGNORECASE | re.MULTILINE
)
_TOUR_TYPES = ("TSP", "ATSP", "TSPTW")
_FLEET_TYPE = re.compile(
    r"A?(?:MD|HF|SD|MT|PC)?(?P<open>O)?D?C?VRP(?P<backhauls>B)?(?P<windows>TWR?)?"
)
# PyVRP's sets all say EUC_2D. Each has its own rounding, and its own unit for a solution's cost.
_PYVRP_SETS = {
    "HFVRP": (Rounding.NONE, 0.01),
    "SDVRPTW": (Rounding.THOUSANDTHS, 1000),
    "MDVRPTW": (Rounding.THOUSANDTHS, 1000),
    "MTVRPTWR": (Rounding.TENTHS, 10),
    "PCVRPTW": (Rounding.TENTHS, 10),
}
_ROUNDED = {
    Rounding.NONE: "not rounded",
    Rounding.TENTHS: "cut to tenths",
    Rounding.THOUSANDTHS: "rounded to thousandths",
}
_EUCLIDEAN = {
    f"{name}_{axes}D": rounding
    for name, rounding in [
        ("EUC", Rounding.NEAREST),
        ("CEIL", Rounding.UP),
        ("FLOOR", Rounding.DOWN),
        ("EXACT", Rounding.NONE),
    ]
    for axes in (2, 3)
}
# The names of Solomon's instances (RC101), and of Gehring and Homberger's (C1_10_1).
_SOLOMON_NAME = re.compile(r"(?:C|R|RC)[12](?:\d\d|_\d+_\d+)(?:\.\w+)?")
_METRICS = {
    "ATT": distances.pseudo_euclidean,
    "GEO": distances.geographical,
    "MAN_2D": distances.manhattan,
    "MAN_3D": distances.manhattan,
    "MAX_2D": distances.maximum,
    "MAX_3D": distances.maximum,
}
# The cells that each format lists, in order. By columns, a triangle reads as its mirror by rows.
_TRIANGLES = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}
_LOAD_FIELDS = ("CAPACITY", "DEMAND_SECTION", "BACKHAUL_SECTION")
_PER_NODE_KEYS = (
    "coordinates",
    "demand",
    "service_time",
    "time_windows",
    "release_time",
    "penalty",
)
_PLANNING_SECTIONS = {"RELEASE_TIME_SECTION": "release_time", "PRIZE_SECTION": "penalty"}


def recognises(head: str) -> bool:
    return _SIGNATURE.search(head) is not None


def parse(text: str, source: str) -> Parsed:
    document = read_document(text, source)
    parsed = _geometry(document)
    parsed.data |= _route_limits(document)
    if document.has("TYPE"):
        kind = document.word("TYPE")
    else:
        kind = "CVRP" if any(map(document.has, _LOAD_FIELDS)) else "TSP"
    if kind == "SOP":
        _add_precedences(document, parsed)
    elif kind in _TOUR_TYPES:
        _add_tour(document, kind, parsed)
    else:
        _add_fleet(document, kind, parsed)
    return parsed


def _geometry(document: Document) -> Parsed:
    metric = document.word("EDGE_WEIGHT_TYPE")
    if metric == "EXPLICIT":
        drawn = [
            name for name in ("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION") if document.has(name)
        ]
        positions = [row[:2] for row in document.rows(drawn[0])] if drawn else None
        return Parsed({"distance_matrix": _explicit_matrix(document)}, positions=positions)
    if metric not in _EUCLIDEAN and metric not in _METRICS:
        known = ", ".join([*_EUCLIDEAN, *_METRICS, "EXPLICIT"])
        raise document.error(f"EDGE_WEIGHT_TYPE {quoted(metric)} is not modelled; use {known}")
    if document.has(WEIGHTS):
        raise document.error(f"{WEIGHTS} needs EDGE_WEIGHT_TYPE : EXPLICIT, not {metric}")
    points = document.rows("NODE_COORD_SECTION")
    if metric in _EUCLIDEAN and metric.endswith("2D"):
        rounding, note = _plane_rounding(document, metric)
        _, scale = _PYVRP_SETS.get(_pyvrp_set(document), (None, 1))
        return Parsed({"coordinates": points}, rounding, note, published_scale=scale)
    with np.errstate(over="ignore", invalid="ignore"):  # the validator names such values
        data: dict[str, Any] = {
            "distance_matrix": _METRICS.get(metric, distances.euclidean)(points)
        }
    if metric.endswith("3D"):  # an instance's coordinates are flat, so these serve only to draw
        return Parsed(
            data,
            _EUCLIDEAN.get(metric, Rounding.NONE),
            round_matrix=metric in _EUCLIDEAN,
            positions=[point[:2] for point in points],
        )
    north_up = [point[::-1] for point in points] if metric == "GEO" else None
    return Parsed(data | {"coordinates": points}, positions=north_up)


def _pyvrp_set(document: Document) -> str:
    """The set of PyVRP's that the file's type and fields belong to, or nothing."""
    kind = document.word("TYPE") if document.has("TYPE") else ""
    if kind == "MDVRPTW" and not vrplib_fleet.describes_vehicles(document):
        return ""
    return kind if kind in _PYVRP_SETS else ""


def _plane_rounding(document: Document, metric: str) -> tuple[Rounding, str]:
    """The rounding, and a note where it is in doubt: many sets say EUC_2D and mean another."""
    if metric != "EUC_2D":
        return _EUCLIDEAN[metric], ""
    if family := _pyvrp_set(document):
        rounding, _ = _PYVRP_SETS[family]
        return rounding, (
            f"distances are {_ROUNDED[rounding]}, as in the published costs of {family} files "
            "(--round nearest rounds them to integers)"
        )
    comment, windows = document.keywords.get("COMMENT"), document.has("TIME_WINDOW_SECTION")
    if windows and document.has("NAME") and _SOLOMON_NAME.fullmatch(document.word("NAME")):
        return Rounding.TENTHS, (
            "NAME is one of Solomon's or Gehring and Homberger's, so distances are cut to tenths, "
            "as in the published costs (--round nearest rounds them to integers)"
        )
    if comment and re.fullmatch(r"\d+\.\d*[1-9]\d*", comment.text):
        return Rounding.NONE, (
            f"COMMENT gives the decimal cost {comment.text}, so distances are not rounded "
            "(--round nearest rounds them)"
        )
    if windows:
        return Rounding.NEAREST, (
            "distances and travel times are rounded to integers, as EUC_2D says; published costs "
            "with time windows mostly need --round tenths or --round none"
        )
    return Rounding.NEAREST, ""


def _explicit_matrix(document: Document) -> distances.Matrix:
    layout, nodes = document.word("EDGE_WEIGHT_FORMAT"), document.dimension
    if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
        known = ", ".join(["FULL_MATRIX", *_TRIANGLES])
        raise document.error(f"EDGE_WEIGHT_FORMAT {quoted(layout)} is not modelled; use {known}")
    document.require(WEIGHTS)
    weights = np.array(document.lists[WEIGHTS])
    expected = nodes * nodes
    if len(weights) == expected + 1 and weights[0] == nodes:  # as SOP files repeat DIMENSION
        weights = weights[1:]
    if layout in _TRIANGLES:
        expected = nodes * (nodes + (1 if "DIAG" in layout else -1)) // 2
    if len(weights) != expected:
        raise document.error(
            f"{WEIGHTS} has {len(weights):,} values, "
            f"but {layout} with DIMENSION {nodes} needs {expected:,}"
        )
    if layout == "FULL_MATRIX":
        return weights.reshape(nodes, nodes)
    indices, offset = _TRIANGLES[layout]
    rows, columns = indices(nodes, offset)
    matrix = np.zeros((nodes, nodes))
    matrix[rows, columns] = matrix[columns, rows] = weights
    return matrix


def _route_limits(document: Document) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if document.has("TIME_WINDOW_SECTION"):
        data["time_windows"] = document.rows("TIME_WINDOW_SECTION")
    if document.has("VEHICLES_MAX_DISTANCE"):
        data["distance_limit"] = document.number("VEHICLES_MAX_DISTANCE")
    service = _service_time(document)
    if document.has("DISTANCE") and (limit := document.number("DISTANCE")):  # 0 is no limit
        if service:
            data["duration_limit"] = limit
        else:
            data["distance_limit"] = min(limit, data.get("distance_limit", limit))
    for section, key in _PLANNING_SECTIONS.items():
        if document.has(section):
            data[key] = document.column(section)
    if "time_windows" in data or "duration_limit" in data or vrplib_fleet.has_shifts(document):
        data["service_time"] = service
    return data


def _service_time(document: Document) -> float | list[float]:
    if not document.has("SERVICE_TIME_SECTION"):
        return document.number("SERVICE_TIME") if document.has("SERVICE_TIME") else 0
    if document.has("SERVICE_TIME"):
        raise document.error("SERVICE_TIME and SERVICE_TIME_SECTION are both given; keep one")
    return document.column("SERVICE_TIME_SECTION")


def _refuse_fleet_fields(document: Document, kind: str) -> None:
    limits = ("DISTANCE", "VEHICLES_MAX_DISTANCE", *vrplib_fleet.FIELDS)
    for name in (*_LOAD_FIELDS, *_PLANNING_SECTIONS, *limits):
        if document.has(name):
            raise document.error(f"{name} does not belong to TYPE {kind}; use TYPE : CVRP")
    if document.has("VEHICLES") and document.number("VEHICLES") != 1:
        raise document.error(f"TYPE {kind} has one vehicle, so VEHICLES must be 1")


def _add_precedences(document: Document, parsed: Parsed) -> None:
    """A path from the first node to the last, as a tour whose way back is free.

    A weight of -1 says that its column's node comes before its row's.
    """
    from scipy.sparse.csgraph import connected_components  # slow to import

    _refuse_fleet_fields(document, "SOP")
    document.require(WEIGHTS)
    matrix = parsed.data["distance_matrix"]
    precedes = (matrix == -1).T
    precedes[:-1, -1], precedes[0, 1:] = True, True
    np.fill_diagonal(precedes, False)
    _, groups = connected_components(precedes, connection="strong")
    if (sizes := np.bincount(groups)).max() > 1:
        first, second, *_ = np.flatnonzero(groups == sizes.argmax()) + 1
        raise document.error(
            f"{WEIGHTS}: nodes number {first} and {second} must each come before the other"
        )
    # No solution takes an arc against a precedence, but the search is better off if it is dear.
    matrix[matrix == -1] = matrix[1:-1, 1:-1].max(initial=0)
    matrix[:, 0] = 0
    precedes[0] = False
    parsed.data |= {"variant": "atsp", "precedes": precedes.astype(int)}
    parsed.shipped_spec = "sop"


def _add_tour(document: Document, kind: str, parsed: Parsed) -> None:
    _refuse_fleet_fields(document, kind)
    if kind == "TSPTW":
        document.require("TIME_WINDOW_SECTION")
    if document.has("TIME_WINDOW_SECTION"):
        parsed.data["variant"] = "tsptw"
        _move_depots_first(document, parsed)
    else:
        parsed.data["variant"] = kind.lower()


def _add_fleet(document: Document, kind: str, parsed: Parsed) -> None:
    stated = _FLEET_TYPE.fullmatch(kind)
    if stated is None:
        raise document.error(
            f"TYPE {quoted(kind)} is not modelled; "
            f"use TSP, ATSP, TSPTW, SOP, CVRP, ACVRP, DCVRP, OVRP, VRPB, VRPTW, MDVRP, "
            f"{', '.join(_PYVRP_SETS)}"
        )
    if stated["backhauls"]:
        document.require("BACKHAUL_SECTION")
    if stated["windows"]:
        document.require("TIME_WINDOW_SECTION")
    data = parsed.data
    if not document.has("CAPACITY_SECTION"):
        document.require("CAPACITY")
    data["demand"] = _signed_demand(document)
    if not document.ended and kind != "SDVRPTW":  # that set has no such section
        document.require(DEPOTS)
    if kind.startswith("PC"):
        document.require("PRIZE_SECTION")
    node_of = _move_depots_first(document, parsed)
    data |= vrplib_fleet.fleet_keys(document, node_of, data["depots"])
    parts = {
        "a": kind.startswith("A"),
        "md": data["depots"] > 1,
        "o": stated["open"],
        "cvrp": True,
        "bp": document.has("BACKHAUL_SECTION"),
        "l": "distance_limit" in data,
        "tw": "time_windows" in data,
    }
    data["variant"] = "".join(part for part, present in parts.items() if present)


def _signed_demand(document: Document) -> list[float]:
    deliveries = document.column("DEMAND_SECTION")
    pickups: list[float] = [0] * len(deliveries)
    if document.has("BACKHAUL_SECTION"):
        pickups = document.column("BACKHAUL_SECTION")
    for number, delivery, pickup in zip(document.node_numbers, deliveries, pickups, strict=True):
        if min(delivery, pickup) < 0:
            section = "DEMAND_SECTION" if delivery < 0 else "BACKHAUL_SECTION"
            raise document.error(f"{section}: the demand of node number {number} is negative")
        if delivery and pickup:
            raise document.error(
                f"BACKHAUL_SECTION: node number {number} has both a delivery and a pickup, "
                "which is not modelled; split it into two nodes"
            )
    return [delivery - pickup for delivery, pickup in zip(deliveries, pickups, strict=True)]


def _move_depots_first(document: Document, parsed: Parsed) -> dict[float, int]:
    """Renumber the nodes if need be, and return the node that each of the file's numbers is."""
    numbers = document.node_numbers
    listed = list(document.lists.get(DEPOTS, [numbers[0]]))
    if listed[-1:] == [-1]:
        listed.pop()
    if not listed or len(set(listed)) < len(listed) or not set(listed) <= set(numbers):
        raise document.error(
            f"{DEPOTS} must list different node numbers from {numbers[0]} to {numbers[-1]}, "
            f"and may end with -1; it lists {quoted([f'{number:g}' for number in listed])}"
        )
    depots = {int(number) - numbers[0] for number in listed}
    order = sorted(range(len(numbers)), key=lambda node: node not in depots)
    data = parsed.data
    data["depots"] = len(depots)
    node_of: dict[float, int] = {numbers[old]: node for node, old in enumerate(order)}
    if order == sorted(order):
        return node_of
    parsed.notes.append("the depots are not the first nodes, so nodes are renumbered, depots first")
    for key in _PER_NODE_KEYS:
        if isinstance(data.get(key), list):
            data[key] = [data[key][node] for node in order]
    if "distance_matrix" in data:
        data["distance_matrix"] = data["distance_matrix"][np.ix_(order, order)]
    if parsed.positions:
        parsed.positions = [parsed.positions[node] for node in order]
    return node_of
