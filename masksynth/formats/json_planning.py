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
from urs_core.instances.plain import TIMETABLE_KEYS, Instance, listed_kinds
from urs_core.problem.problem import Problem

MAX_KINDS = 1000
MAX_NAME_LENGTH = 200
VEHICLE_KEYS = (
    *("name", "count", "capacity", "depot", "fixed_cost", "distance_cost", "working_hours"),
    *("distance_limit", "shift_limit", "may_serve", "max_trips", "loading_time"),
)
MAX_CLOSINGS = 100  # of one node
PLACE_KEYS = ("start_place", "end_place")
_AMOUNTS = (
    *("capacity", "fixed_cost", "distance_cost", "loading_time"),
    *("break_duration", "time_cost", "overtime_cost"),
)
_LIMITS = ("distance_limit", "shift_limit", "max_driving", "overtime_after")
_RELEASE = Field("release_time", "node", "distance", "When each customer's goods are ready.")


def planning_values(given: Instance, instance: Instance, problem: Problem, source: str) -> Instance:
    """The planning keys in `given`, with every default filled in. `instance` holds the rest."""
    wanted, values = problem.planning(given), dict[str, Any]()
    of_fleets = [key for key in wanted if key not in ("ids", "closed_between")]
    if problem.one_route and of_fleets:
        raise InputError(
            f"{source}: {of_fleets[0]} is no part of this problem, which has one route; "
            "remove it, or name a variant with a fleet, such as CVRP"
        )
    nodes = len(instance["distance_matrix"])
    if "ids" in wanted:
        values["ids"] = _ids(wanted["ids"], nodes, f"{source}: ids")
    if "vehicles" in wanted:
        values["vehicles"] = _kinds(wanted["vehicles"], instance | values, problem, source)
    if places := _places(wanted.get("places", []), instance | values, problem, source):
        values["places"] = places
    if "closed_between" in wanted:
        closings = _closings(wanted["closed_between"], instance, f"{source}: closed_between")
        values |= {"closed_between": closings} if any(closings) else {}
    if "penalty" in wanted:
        values["penalty"] = _penalties(wanted["penalty"], instance, f"{source}: penalty")
        for place in places:
            values["penalty"][place] = None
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
    given |= _known_keys(entry, [*VEHICLE_KEYS, *TIMETABLE_KEYS, *own], where)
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
        if key in own:
            continue
        if key == "name":
            kind[key] = _name(value, place)
        elif key in PLACE_KEYS:
            node = _node(value, instance, place)
            if node != depot or (key == "end_place" and problem.open_routes):
                kind[key] = node
        elif key in ("count", "max_trips"):
            kind[key] = as_count(value, 1, place)
        elif key == "may_serve":
            kind[key] = _customers(value, instance, place)
        elif key in _AMOUNTS + _LIMITS:
            unlimited = key in _LIMITS and isinstance(value, float) and value == math.inf
            kind[key] = value if unlimited else as_number(value, place)
    if kind["capacity"] == 0:
        raise InputError(f"{where}.capacity is 0, but it must be above 0")
    kind["working_hours"] = _hours(given.get("working_hours"), kind, instance, where)
    _check_timetable_keys(kind, where)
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


def _check_timetable_keys(kind: Instance, where: str) -> None:
    if kind.get("max_driving") == math.inf:
        del kind["max_driving"]
    for key, partner in (("max_driving", "break_duration"), ("overtime_cost", "overtime_after")):
        if kind.get(key) and partner not in kind:
            raise InputError(f"{where} has {key} but no {partner}; give both, or neither")
    if kind.get("max_driving") == 0:
        raise InputError(f"{where}.max_driving is 0; give more, or leave it out for no rests")
    if "max_driving" not in kind and kind.pop("break_duration", 0):
        raise InputError(f"{where} has break_duration but no max_driving; give both, or neither")


def _hours(value: Any, kind: Instance, instance: Instance, where: str) -> list[float]:
    """The part of the hours in which the day may begin and end. A null end is the depot's own."""
    where, at_depot = f"{where}.working_hours", kind["working_hours"]
    value = [None, None] if value is None else entries(value, 2, where)
    start, end = (
        usual
        if given is None or given == math.inf
        else as_number(given, f"{where}[{side}]", signed=not side)
        for side, (given, usual) in enumerate(zip(value, at_depot, strict=True))
    )
    if None not in value and start > end:
        raise InputError(f"{where} is {[start, end]}, which ends before it starts")
    windows = instance.get("time_windows")
    opens, closes = (
        windows[kind[key]][side] if windows and key in kind else at_depot[side]
        for side, key in enumerate(PLACE_KEYS)
    )
    hours = [max(start, opens), min(end, closes)]
    if hours[0] > hours[1]:
        ends = "its day's two ends are" if kind.keys() & PLACE_KEYS else "its depot is"
        raise InputError(f"{where} is {[start, end]}, but {ends} only open in {[opens, closes]}")
    return hours


def _node(value: Any, instance: Instance, where: str) -> int:
    """A node by its number or its id."""
    if isinstance(value, str):
        if value not in instance.get("ids", ()):
            raise InputError(f"{where} is {quoted(value)}, which is no node's number or id")
        return int(instance["ids"].index(value))
    node, last = as_count(value, 0, where), len(instance["distance_matrix"]) - 1
    if node > last:
        raise InputError(f"{where} is node {node}, but the nodes are 0 to {last}")
    return node


def _places(listed: Any, instance: Instance, problem: Problem, source: str) -> list[int]:
    """The nodes that are neither depots nor customers: those listed, and the vehicles' ends."""
    if not isinstance(listed, list | tuple):
        raise InputError(f"{source}: places must be a list of node numbers, not {quoted(listed)}")
    nodes = {_node(node, instance, f"{source}: places[{at}]") for at, node in enumerate(listed)}
    if listed_kinds(instance):
        nodes |= {k[key] for k in problem.vehicles(instance) for key in PLACE_KEYS if key in k}
    places = sorted(node for node in nodes if node >= instance["depots"])
    paired = {node for pair in instance.get("pairs", ()) for node in pair}
    for node in places:
        if node in paired or ("demand" in instance and instance["demand"][node]):
            raise InputError(
                f"{source}: node {node} is a place where a day begins or ends, so it can have no "
                "demand and no partner; give the customer there a node of its own"
            )
    if places and "places" in problem.fields:
        raise InputError(f"{source}: rename the spec's attribute places, which a day's ends need")
    customers = set(range(instance["depots"], len(instance["distance_matrix"]))) - nodes
    if problem.paired and (unpaired := customers - paired):
        raise InputError(
            f"{source}: pairs: customer {min(unpaired)} is in no pair, "
            "but each customer belongs to exactly one pair"
        )
    if not customers:
        raise InputError(f"{source}: every node is a depot or a place; add a customer")
    return places


def _closings(value: Any, instance: Instance, where: str) -> list[list[list[float]]]:
    """For each node its closings in order, with those that overlap joined."""
    if "time_windows" not in instance:
        raise InputError(f"{where} lies inside time_windows, so name a variant such as CVRPTW")
    closings = []
    for node, spans in enumerate(
        entries(value, len(instance["time_windows"]), where, per_node=True)
    ):
        spans, here, joined = (
            [] if spans is None else spans,
            f"{where}[{node}]",
            list[list[float]](),
        )
        if not isinstance(spans, list | tuple) or not all(
            isinstance(s, list | tuple) for s in spans
        ):
            raise InputError(f"{here} must be a list of [from, to], not {quoted(spans)}")
        if len(spans) > MAX_CLOSINGS:
            raise InputError(
                f"{here} has {len(spans):,} closings, above the limit of {MAX_CLOSINGS}"
            )
        opens, closes = instance["time_windows"][node]
        for shuts, reopens in sorted(
            [as_number(t, here) for t in entries(s, 2, here)] for s in spans
        ):
            if not opens <= shuts <= reopens <= closes:
                raise InputError(
                    f"{here} has {[shuts, reopens]}, which is no [from, to] inside its window "
                    f"{[opens, closes]}"
                )
            if joined and shuts < joined[-1][1]:
                joined[-1][1] = max(joined[-1][1], reopens)
            elif shuts < reopens:
                joined.append([shuts, reopens])
        closings.append(joined)
    return closings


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
