"""Validating the keys that a real day adds to an instance: vehicles, penalties, ids and others."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from masksynth.errors import InputError
from masksynth.formats.arrays import as_array, as_count, as_number, entries, plain
from masksynth.formats.named_values import named_value
from masksynth.formats.text import quoted, suggestion
from urs_core.instances.fields import Field
from urs_core.instances.kinds import usual_kind
from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem

MAX_KINDS = 1000
MAX_NAME_LENGTH = 200
VEHICLE_KEYS = (
    *("name", "count", "capacity", "depot", "fixed_cost", "distance_cost", "working_hours"),
    *("distance_limit", "shift_limit", "may_serve", "max_trips", "loading_time"),
)
_AMOUNTS = ("capacity", "fixed_cost", "distance_cost", "loading_time")
_LIMITS = ("distance_limit", "shift_limit")
_RELEASE = Field("release_time", "node", "distance", "When each customer's goods are ready.")


def planning_values(given: Instance, instance: Instance, problem: Problem, source: str) -> Instance:
    """The planning keys in `given`, with every default filled in. `instance` holds the rest."""
    wanted, values = problem.planning(given), dict[str, Any]()
    if problem.one_route and (key := next((key for key in wanted if key != "ids"), None)):
        raise InputError(
            f"{source}: {key} is no part of this problem, which has one route; "
            "remove it, or name a variant with a fleet, such as CVRP"
        )
    nodes = len(instance["distance_matrix"])
    if "ids" in wanted:
        values["ids"] = _ids(wanted["ids"], nodes, f"{source}: ids")
    if "vehicles" in wanted:
        values["vehicles"] = _kinds(wanted["vehicles"], instance, problem, source)
    if "penalty" in wanted:
        values["penalty"] = _penalties(wanted["penalty"], instance, f"{source}: penalty")
    if "release_time" in wanted:
        releases = as_array(wanted["release_time"], _RELEASE, nodes, source)
        values["release_time"] = plain(releases.clip(min=0))
    fewest = wanted.get("minimise_vehicles", False)
    if not isinstance(fewest, bool):
        raise InputError(f"{source}: minimise_vehicles must be true or false, not {quoted(fewest)}")
    return values | ({"minimise_vehicles": True} if fewest else {})


def _kinds(given: Any, instance: Instance, problem: Problem, source: str) -> list[Instance]:
    if not isinstance(given, list | tuple) or not given:
        raise InputError(
            f"{source}: vehicles must list at least one kind, such as "
            f'[{{"count": 3, "capacity": 100}}], not {quoted(given)}'
        )
    if len(given) > MAX_KINDS:
        raise InputError(
            f"{source}: vehicles has {len(given):,} kinds, above the limit of {MAX_KINDS:,}; "
            "list equal vehicles once, with a count"
        )
    return [
        _kind(entry, index, instance, problem, f"{source}: vehicles[{index}]")
        for index, entry in enumerate(given)
    ]


def _kind(entry: Any, index: int, instance: Instance, problem: Problem, where: str) -> Instance:
    attributes = [attribute for attribute in problem.attributes if attribute.per == "vehicle"]
    own = [attribute.name for attribute in attributes]
    given: Instance = {a.name: a.default for a in attributes if a.default is not None}
    given |= _known_keys(entry, [*VEHICLE_KEYS, *own], where)
    if missing := next((key for key in ("capacity", *own) if key not in given), None):
        raise InputError(f"{where}: {missing} is missing; give it for every kind of vehicle")
    depot = as_count(given.get("depot", 0), 0, f"{where}.depot")
    if depot >= instance["depots"]:
        depots = "only depot is 0"
        if instance["depots"] > 1:
            depots = f"depots are 0 to {instance['depots'] - 1}"
        raise InputError(f"{where}.depot is {depot}, but the {depots}")
    kind = usual_kind(instance, index, depot, problem.open_routes)
    for key, value in given.items():
        place = f"{where}.{key}"
        if key == "name":
            kind[key] = _name(value, place)
        elif key in ("count", "max_trips"):
            kind[key] = as_count(value, 1, place)
        elif key == "working_hours":
            kind[key] = _hours(value, kind[key], place)
        elif key == "may_serve":
            kind[key] = _customers(value, instance, place)
        elif key in _AMOUNTS + _LIMITS:
            unlimited = key in _LIMITS and isinstance(value, float) and value == math.inf
            kind[key] = value if unlimited else as_number(value, place)
    if kind["capacity"] == 0:
        raise InputError(f"{where}.capacity is 0, but it must be above 0")
    for attribute in attributes:
        value, place = given[attribute.name], f"{where}.{attribute.name}"
        kind[attribute.name] = (
            named_value(value, attribute, place)
            if attribute.values
            else as_number(value, place, signed=attribute.may_be_negative)
        )
    return kind


def _known_keys(entry: Any, known: list[str], where: str) -> Instance:
    if not isinstance(entry, Mapping):
        raise InputError(
            f'{where} must be an object, such as {{"capacity": 100}}, not {quoted(entry)}'
        )
    spelling, given = {key.lower(): key for key in known}, {}
    for key, value in entry.items():
        name = key if key in known else spelling.get(str(key).strip().lower())
        if name is None:
            hint = suggestion(str(key), known, 0.75) or (
                f"; the keys are {', '.join(known)}, and a spec's attributes per vehicle"
            )
            raise InputError(f"{where}: the key {quoted(key)} is not modelled{hint}")
        if name in given:
            raise InputError(f"{where}: the key {quoted(name)} is given twice; keep one")
        given[name] = value
    return {key: value for key, value in given.items() if value is not None}


def _hours(value: Any, at_depot: list[float], where: str) -> list[float]:
    """The part of the hours in which the depot is open. A null end is the depot's own."""
    start, end = (
        usual
        if given is None or given == math.inf
        else as_number(given, f"{where}[{side}]", signed=not side)
        for side, (given, usual) in enumerate(zip(entries(value, 2, where), at_depot, strict=True))
    )
    if None not in value and start > end:
        raise InputError(f"{where} is {[start, end]}, which ends before it starts")
    hours = [max(start, at_depot[0]), min(end, at_depot[1])]
    if hours[0] > hours[1]:
        raise InputError(f"{where} is {[start, end]}, but its depot is only open in {at_depot}")
    return hours


def _customers(value: Any, instance: Instance, where: str) -> list[int]:
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"{where} must be a list of node numbers, not {quoted(value)}")
    nodes = {as_count(node, 0, f"{where}[{place}]") for place, node in enumerate(value)}
    if max(nodes, default=0) > (last := len(instance["distance_matrix"]) - 1):
        raise InputError(f"{where} has node {max(nodes)}, but the nodes are 0 to {last}")
    return sorted(node for node in nodes if node >= instance["depots"])


def _penalties(value: Any, instance: Instance, where: str) -> list[float | None]:
    depots, nodes = instance["depots"], len(instance["distance_matrix"])
    if type(value) in (int, float):
        value = [None] * depots + [as_number(value, where)] * (nodes - depots)
    penalties = [
        None if penalty is None else as_number(penalty, f"{where}[{node}]")
        for node, penalty in enumerate(entries(value, nodes, where, per_node=True))
    ]
    if any(penalties[:depots]):
        raise InputError(f"{where} must be 0 or null at a depot (depots come first)")
    for pickup, delivery in instance.get("pairs", ()):
        if penalties[pickup] is None or penalties[delivery] is None:  # neither goes alone
            penalties[pickup] = penalties[delivery] = None
    return [None] * depots + penalties[depots:]


def _ids(value: Any, nodes: int, where: str) -> list[str]:
    node_of: dict[str, int] = {}
    for node, given in enumerate(entries(value, nodes, where, per_node=True)):
        name = _name(given, f"{where}[{node}]")
        if node_of.setdefault(name, node) != node:
            raise InputError(
                f"{where}: nodes {node_of[name]} and {node} are both {quoted(name)}; "
                "give each an id of its own"
            )
    return list(node_of)


def _name(value: Any, where: str) -> str:
    is_name = isinstance(value, str | int | np.integer) and not isinstance(value, bool)
    if not is_name or not str(value).strip() or len(str(value)) > MAX_NAME_LENGTH:
        raise InputError(
            f"{where} must be a name of 1 to {MAX_NAME_LENGTH} characters, not {quoted(value)}"
        )
    return str(value)
