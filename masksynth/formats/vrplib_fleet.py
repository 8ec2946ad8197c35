"""The vehicles of a VRPLIB file. PyVRP's dialect gives them one row each."""

from itertools import groupby
from typing import Any

from masksynth.formats.tsplib_syntax import MAX_VEHICLES, VEHICLE_TABLES, Document

FIELDS = ("VEHICLES_MAX_DURATION", "VEHICLES_MAX_RELOADS", *VEHICLE_TABLES)
# Each of these is a section, or else a keyword that holds for all vehicles.
_AMOUNTS = {
    "CAPACITY": "capacity",
    "VEHICLES_FIXED_COST": "fixed_cost",
    "VEHICLES_UNIT_DISTANCE_COST": "distance_cost",
    "VEHICLES_MAX_DISTANCE": "distance_limit",
    "VEHICLES_MAX_DURATION": "shift_limit",
    "VEHICLES_MAX_RELOADS": "reloads",
}
_DEPOTS, _RELOADS = "VEHICLES_DEPOT_SECTION", "VEHICLES_RELOAD_DEPOT_SECTION"
_CLIENTS = "VEHICLES_ALLOWED_CLIENTS_SECTION"


def describes_vehicles(document: Document) -> bool:
    """Whether the file says more of its vehicles than one capacity and a count."""
    return any(map(document.has, FIELDS))


def has_shifts(document: Document) -> bool:
    return document.has("VEHICLES_MAX_DURATION") or document.has("VEHICLES_MAX_DURATION_SECTION")


def fleet_keys(document: Document, node_of: dict[float, int], depots: int) -> dict[str, Any]:
    """The instance's keys for the fleet. `node_of` gives the node for each of the file's numbers.

    Only equal vehicles in a row become one kind, so that the vehicles keep the file's order: route
    k of a solution is vehicle k's.
    """
    count = None
    if document.has("VEHICLES"):
        count = document.keywords["VEHICLES"].to_count(document.number("VEHICLES"), "VEHICLES")
    if not describes_vehicles(document):
        return {"capacity": document.number("CAPACITY"), "max_vehicles": count}
    if depots > 1:
        document.require(_DEPOTS)
    tables = document.vehicle_tables
    count = count or max(map(len, tables.values()), default=0) or len(node_of) - depots
    if not tables:
        return {"vehicles": [_vehicle(document, 1, node_of, depots) | {"count": count}]}
    for section, table in tables.items():
        if len(table) != count or max(table) > min(count, MAX_VEHICLES):
            raise document.error(
                f"{section} needs a row for each vehicle from 1 to {count}, but has {len(table)}"
            )
    vehicles = (_vehicle(document, number, node_of, depots) for number in range(1, count + 1))
    return {"vehicles": [kind | {"count": len(list(same))} for kind, same in groupby(vehicles)]}


def _vehicle(
    document: Document, number: int, node_of: dict[float, int], depots: int
) -> dict[str, Any]:
    rows = {section: table[number] for section, table in document.vehicle_tables.items()}

    def nodes_in(section: str) -> list[int]:
        if unknown := [value for value in rows[section] if value not in node_of]:
            raise document.error(f"{section}: vehicle {number}: there is no node {unknown[0]}")
        return [node_of[value] for value in rows[section]]

    vehicle: dict[str, Any] = {}
    for name, key in _AMOUNTS.items():
        if (section := f"{name}_SECTION") in rows and document.has(name):
            raise document.error(f"{name} and {section} are both given; keep one")
        if section in rows or document.has(name):
            vehicle[key] = rows[section][0] if section in rows else document.number(name)
    (depot,) = nodes_in(_DEPOTS) if _DEPOTS in rows else [0]
    if depot >= depots:
        raise document.error(f"{_DEPOTS}: vehicle {number}: node {rows[_DEPOTS][0]} is no depot")
    if _CLIENTS in rows:
        vehicle["may_serve"] = nodes_in(_CLIENTS)
    reloads = vehicle.pop("reloads", None)
    if _RELOADS in rows and (reload_depots := nodes_in(_RELOADS)):
        if set(reload_depots) != {depot}:
            raise document.error(
                f"{_RELOADS}: vehicle {number} reloads away from its depot, which is not modelled"
            )
        vehicle["max_trips"] = len(node_of) - depots if reloads is None else reloads + 1
    return vehicle | {"depot": depot}
