"""The one validator of instances: every reader's result passes through it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from masksynth.checkers.common import NO_ROAD
from masksynth.errors import InputError
from masksynth.formats import distances
from masksynth.formats.arrays import (
    MAX_MAGNITUDE,
    as_array,
    as_count,
    as_travel_matrix,
    first_where,
    plain,
)
from masksynth.formats.forbidden_arcs import TRAVEL_MATRICES, without_road
from masksynth.formats.json_planning import planning_values
from masksynth.formats.lines import MAX_NODES, NODE_LIMIT
from masksynth.formats.named_values import named_values
from masksynth.formats.rounding import Rounding
from masksynth.formats.text import quoted, suggestion
from urs_core.constraints.time_windows import SERVICE_FIELD
from urs_core.instances.fields import Field
from urs_core.instances.plain import PLANNING_KEYS, Instance
from urs_core.problem.problem import Problem
from urs_core.problem.variants import VARIANT_NAMES, variant

FLEET_LIMITS = ("max_vehicles", "max_vehicles_per_depot")
# Each matrix, and the points from which it may be computed instead.
_POINTS = {"distance_matrix": "coordinates", "distance_matrix_2": "coordinates_2"}
_LABELS = ("variant", "name", "comment")
_COORDINATES = Field("coordinates", "node", "distance", "Position.", width=2, required=False)


def validate(
    data: Any,
    problem: Problem,
    source: str,
    rounding: Rounding = Rounding.NONE,
    finding_roads: bool = False,
) -> Instance:
    """`data` as checkers and the solver take it: lists, with `depots` and `distance_matrix`.

    Raises InputError, naming `source`, the field and the mend. `rounding` applies to distances
    that are computed from coordinates. `finding_roads` is for an instance that is to be routed, not
    drawn from: arcs without a road are made alike in both matrices, and flagged as `missing_roads`.
    """
    given = normalised_keys(data, source, problem)
    fields = _fields(given, problem, source)
    _refuse_foreign_keys(given, fields, source)
    nodes = _count_nodes(given, source)
    depots = _depots(given, problem, nodes, source)
    given = _with_defaults(given, problem, depots, nodes)
    given = _with_lists_for_numbers(given, fields, problem, depots, nodes)
    named = {
        attribute.name: named_values(given[attribute.name], attribute, depots, nodes, source)
        for attribute in problem.attributes
        if attribute.values and attribute.name in given
    }
    arrays = {
        name: (as_travel_matrix if name in TRAVEL_MATRICES else as_array)(
            given[name], field, nodes, source
        )
        for name, field in fields.items()
        if name in given and name not in named
    }
    for matrix, points in _POINTS.items():
        if points in arrays and matrix not in arrays:
            arrays[matrix] = distances.euclidean(arrays[points], rounding)
    if "time_windows" in arrays:
        arrays["time_windows"][:, 0].clip(min=0, out=arrays["time_windows"][:, 0])  # open from 0
    for name, field in fields.items():
        if name in arrays:
            _check_values(arrays[name], field, problem, depots, source)
        elif field.required and name not in named:
            key = _POINTS.get(name, name)
            raise InputError(f"{source}: {key} is missing; add it ({field.meaning.rstrip('.')})")
    if "time_windows" in arrays:
        _check_windows(arrays["time_windows"], source)
    if "pairs" in arrays:
        _check_pairs(arrays["pairs"], arrays.get("demand"), range(depots, nodes), source)
    instance: Instance = {"depots": depots}
    if finding_roads and _mark_missing_roads(arrays, given):
        instance["missing_roads"] = True
    instance |= {name: plain(array) for name, array in arrays.items()} | named
    instance |= {k: as_count(given[k], 1, f"{source}: {k}") for k in FLEET_LIMITS if k in given}
    instance |= planning_values(given, instance, problem, source)
    if problem.limits_distance and "distance_limit" not in instance:
        instance["distance_limit"] = _longest_distance_limit(instance["vehicles"], source)
    return instance


def _mark_missing_roads(arrays: dict[str, np.ndarray], given: dict[str, Any]) -> bool:
    """Give an arc that either matrix has no road for NO_ROAD in both. Says whether there is one."""
    missing = np.any([without_road(arrays[name]) for name in TRAVEL_MATRICES if name in given], 0)
    if not missing.any():
        return False
    for name in arrays.keys() & TRAVEL_MATRICES:
        if (arrays[name][missing] != NO_ROAD).any():
            arrays[name] = np.where(missing, NO_ROAD, arrays[name])
    return True


def _fields(given: dict[str, Any], problem: Problem, source: str) -> dict[str, Field]:
    """The keys that hold numbers or a spec's values. A list of vehicles takes some over."""
    fields = {"coordinates": _COORDINATES} | problem.fields
    per_vehicle = [a.name for a in problem.attributes if a.per == "vehicle"]
    if "vehicles" not in problem.planning(given) or problem.one_route:
        if per_vehicle:
            raise InputError(
                f"{source}: vehicles is missing; the spec has {per_vehicle[0]} per vehicle, so "
                f"list the kinds of vehicle, each with its capacity and {per_vehicle[0]}"
            )
        return fields
    for key in ("capacity", *per_vehicle, *FLEET_LIMITS):
        if key in given:
            own = "count" if key in FLEET_LIMITS else key
            raise InputError(
                f"{source}: vehicles takes the place of {key}; "
                f"remove {key}, and give each kind of vehicle its {own}"
            )
        fields.pop(key, None)
    if problem.limits_distance:
        fields["distance_limit"] = replace(fields["distance_limit"], required=False)
    return fields | {"service_time": fields.get("service_time", SERVICE_FIELD)}


def _longest_distance_limit(kinds: list[Instance], source: str) -> float:
    limits = [kind["distance_limit"] for kind in kinds]
    if min(limits) > MAX_MAGNITUDE:
        raise InputError(f"{source}: distance_limit is missing; add it, here or to the vehicles")
    return min(max(limits), MAX_MAGNITUDE)


def normalised_keys(data: Any, source: str, problem: Problem | None = None) -> dict[str, Any]:
    """`data` without its null values, and its keys in the letter case that the problem uses."""
    if not isinstance(data, Mapping):
        raise InputError(
            f'{source}: an instance is one object, such as {{"variant": "cvrp", ...}}, '
            f"not {quoted(data)}"
        )
    declared = problem.fields if problem else {}
    spelling = {name.lower(): name for name in declared}
    given = {}
    for key, value in data.items():
        lower = str(key).strip().lower()
        name = key if key in declared else spelling.get(lower, lower)
        if name in given:
            raise InputError(f"{source}: the key {quoted(name)} is given twice; keep one")
        if value is not None:
            given[name] = value
    return given


def _refuse_foreign_keys(given: dict[str, Any], fields: dict[str, Field], source: str) -> None:
    allowed = [*fields, "depots", *FLEET_LIMITS, *PLANNING_KEYS, *_LABELS]
    foreign = next((key for key in given if key not in allowed), None)
    if foreign is None:
        return
    users: dict[str, str] = {}  # each built-in key, and the simplest variant that has it
    for name in sorted([*VARIANT_NAMES, "BITSP"], key=lambda name: ("CVRP" not in name, len(name))):
        users = dict.fromkeys(variant(name).fields, name) | users
    if foreign in users:
        raise InputError(
            f"{source}: {foreign} is no part of this problem; "
            f"remove it, or name a variant that has it, such as {users[foreign]}"
        )
    hint = suggestion(foreign, [*allowed, *users, "duration_matrix", "duration_limit"], 0.75)
    raise InputError(
        f"{source}: the key {quoted(foreign)} is not modelled"
        f"{hint or '; remove it, or pass --spec with a spec that declares it as an attribute'}"
    )


def _count_nodes(given: dict[str, Any], source: str) -> int:
    key = next((key for key in ("coordinates", "distance_matrix") if key in given), None)
    if key is None:
        raise InputError(f"{source}: add coordinates ([[x, y], ...]) or a distance_matrix")
    if not isinstance(given[key], list | tuple | np.ndarray):
        raise InputError(f"{source}: {key} must have one list per node, not {quoted(given[key])}")
    nodes = len(given[key])
    if nodes > MAX_NODES:
        raise InputError(f"{source}: {key} has {nodes:,} nodes, above {NODE_LIMIT}")
    if nodes < 2:
        raise InputError(f"{source}: {key} must list at least two nodes, but has {nodes}")
    return nodes


def _depots(given: dict[str, Any], problem: Problem, nodes: int, source: str) -> int:
    usual = min(problem.depots, 1)
    depots = as_count(given.get("depots", usual), usual, f"{source}: depots")
    if depots != usual and not problem.multi_depot:
        mend = "name a multi-depot variant, such as MDCVRP" if usual else "remove the key"
        raise InputError(f"{source}: depots is {depots}, but this problem has {usual}; {mend}")
    if depots >= nodes:
        raise InputError(f"{source}: depots is {depots}, which leaves no customer in {nodes} nodes")
    return depots


def _with_defaults(
    given: dict[str, Any], problem: Problem, depots: int, nodes: int
) -> dict[str, Any]:
    """An attribute's `default` takes the place of its missing key, and of each null in it."""

    def filled(value: Any, default: Any) -> Any:
        if isinstance(value, list | tuple):
            return [filled(entry, default) for entry in value]
        return default if value is None else value

    given = dict(given)
    for attribute in problem.attributes:
        name, per, default = attribute.name, attribute.per, attribute.default
        if default is None or per == "vehicle":
            continue
        value = given.get(name, [[None] * nodes] * nodes if per == "pair" else None)
        if per == "customer" and isinstance(value, list | tuple):
            value = [*filled(value[:depots], 0), *value[depots:]]
        given[name] = filled(value, default)
    return given


def _with_lists_for_numbers(
    given: dict[str, Any], fields: dict[str, Field], problem: Problem, depots: int, nodes: int
) -> dict[str, Any]:
    """One number may stand for every customer's service time (by default 0) or attribute."""
    given = ({"service_time": 0} if "service_time" in fields else {}) | given
    for name in ["service_time", *(a.name for a in problem.attributes if a.per == "customer")]:
        if type(given.get(name)) in (int, float):
            given[name] = [0] * depots + [given[name]] * (nodes - depots)
    return given


def _check_values(
    array: np.ndarray, field: Field, problem: Problem, depots: int, source: str
) -> None:
    signed = set(_POINTS.values())
    signed |= {a.name for a in problem.attributes if a.may_be_negative}
    if problem.signed_demand:
        signed.add("demand")
    if field.name not in signed and (found := first_where(array < 0, array, field.name)):
        hint = "; pickups need a variant such as CVRPB" if field.name == "demand" else ""
        raise InputError(f"{source}: {found}, but it must not be negative{hint}")
    if field.name == "capacity" and array == 0:
        raise InputError(f"{source}: capacity is 0, but it must be above 0")
    per_customer = field.axis == "node" and field.width == 1
    if per_customer and (found := first_where(array[:depots] != 0, array, field.name)):
        raise InputError(
            f"{source}: {found}, but that node is a depot, where it must be 0 (depots come first)"
        )


def _check_windows(windows: np.ndarray, source: str) -> None:
    if found := first_where(windows[:, 0] > windows[:, 1], windows, "time_windows"):
        raise InputError(f"{source}: {found}, which closes before it opens; write [open, close]")


def _check_pairs(
    pairs: np.ndarray, demand: np.ndarray | None, customers: range, source: str
) -> None:
    if found := first_where(~np.isin(pairs, customers), pairs, "pairs"):
        raise InputError(
            f"{source}: {found}, but the customers are {customers[0]} to {customers[-1]}"
        )
    ends = pairs.astype(int)
    rule = "each customer belongs to exactly one pair"
    for pickup, delivery in ends:
        if pickup == delivery:
            raise InputError(f"{source}: pairs: customer {pickup} is paired with itself")
    uses = np.bincount(ends.ravel(), minlength=customers.stop)
    if uses[customer := uses.argmax()] > 1:
        first, second, *_ = (pair for pair in ends.tolist() if customer in pair)
        raise InputError(
            f"{source}: pairs: customer {customer} is in both {first} and {second}, but {rule}; "
            "give each shipment a node of its own, at the same place"
        )
    if demand is None:
        return
    for pickup, delivery in ends:
        if demand[pickup] > 0 or demand[pickup] != -demand[delivery]:
            raise InputError(
                f"{source}: demand is {demand[pickup]:g} at pickup {pickup} and "
                f"{demand[delivery]:g} at its delivery {delivery}; "
                "write the amount as negative at the pickup and positive at the delivery"
            )
