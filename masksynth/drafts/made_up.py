"""Instances like the user's, with none of its numbers, so that a plan may be shown to a model."""

import math
import random
from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from masksynth.drafts.plans import Plan, axes_of, cut
from masksynth.drafts.sampler import SOURCE_CUSTOMERS
from masksynth.drafts.scales import Scale, flattened, mapped, plain, rounded, step_for
from masksynth.formats.instances import InstanceFile
from masksynth.specs.subsets import units_of
from urs_core.instances.plain import NO_ROAD, TIMETABLE_KEYS, Instance, listed_kinds

_SOURCES = 8
_MOST_KINDS = 5  # besides those that the rule names
_HOUR = 60


def sources_like(file: InstanceFile, named: Collection[str], rng: random.Random) -> list[Instance]:
    """Each customer has the id and the categories of a row, and numbers from the columns' ranges.

    A short sheet's rows come several times.
    """
    real, axes = file.instance, axes_of(file.problem)
    scales = {
        key: _rounded_scale(flattened(real[key][real["depots"] :]))
        for key in real
        if axes.get(key) == "node" and key not in ("ids", "coordinates", "time_windows")
    }
    return [_source(file, named, scales, rng) for _ in range(_SOURCES)]


def typical_leg(instance: Instance, key: str = "distance_matrix") -> float:
    legs = [leg for row in instance[key][:30] for leg in row[:300] if 0 < leg < NO_ROAD]
    return fmean(legs or [1])


def relabelled(plan: Plan, file: InstanceFile, words: Collection[str]) -> Plan:
    """Each customer gets the id of the row that is most like it in the keys among `words`."""
    real, made, axes = file.instance, plan.instance, axes_of(file.problem)
    if "ids" not in file.problem.planning(real):
        return plan
    keys = [key for key in made if key in words and axes.get(key) == "node" and key != "ids"]
    ids = list(made["ids"])
    free = [row for row in range(real["depots"], len(real["ids"])) if real["ids"][row] not in words]
    nodes = [node for node in range(real["depots"], len(ids)) if ids[node] not in words]
    for node in nodes if len(nodes) <= len(free) else ():
        _, row = min((sum(_gap(made[k][node], real[k][r]) for k in keys), r) for r in free)
        free.remove(row)
        ids[node] = real["ids"][row]
    return replace(plan, instance=made | {"ids": ids})


def _gap(one: Any, other: Any) -> float:
    if one != other and type(one) in (int, float):
        return abs(one - other) / (abs(one) + abs(other))
    return float(one != other)


def anonymous(plan: Plan, told: Mapping[str, Collection[str]]) -> Plan:
    """With a stand-in for each id and name that a model has not been `told`, by key."""
    stand_ins: dict[tuple[str, str], str] = {}

    def hidden(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [hidden(key, item) for item in value]
        if isinstance(value, dict):
            return {name: hidden(name, item) for name, item in value.items()}
        if not isinstance(value, str) or value in told.get(key, ()):
            return value
        word = {"ids": "place", "name": "vehicle"}.get(key, key)
        return stand_ins.setdefault((key, value), f"<{word} {len(stand_ins)}>")

    return replace(plan, instance=hidden("", plan.instance))


def _source(
    file: InstanceFile, named: Collection[str], scales: dict[str, Scale], rng: random.Random
) -> Instance:
    real, axes, depots = file.instance, axes_of(file.problem), file.instance["depots"]
    planning = file.problem.planning(real)
    ids, units = planning.get("ids"), units_of(real, planning.get("places", ()))
    first = [unit for unit in units if ids and any(ids[node] in named for node in unit)]
    others = [unit for unit in rng.sample(units, len(units)) if unit not in first] or units
    chosen = (first + others * SOURCE_CUSTOMERS)[: SOURCE_CUSTOMERS // len(units[0])]
    unpaired = {key: value for key, value in real.items() if axes.get(key) != "pair"}
    made = cut(unpaired, axes, [node for unit in chosen for node in unit])
    nodes = len(made["distance_matrix"])
    for key, value in made.items():
        if key in scales and not scales[key].names:
            numbers = mapped(value[depots:], lambda v, s=scales[key]: _number_like(v, s, rng))
            made[key] = value[:depots] + numbers
        elif axes.get(key) == "instance" and key != "depots":
            made[key] = mapped(value, rounded)
        elif axes.get(key) == "arc":
            scale = _rounded_scale(flattened(value))
            made[key] = mapped(value, lambda v, s=scale: _number_like(v, s, rng))
    if "pairs" in real:
        made["pairs"] = [[node, node + 1] for node in range(depots, nodes, 2)]
        for pickup, delivery in made["pairs"] if "demand" in made else ():
            made["demand"][pickup] = -made["demand"][delivery]
    if "time_windows" in made:
        made["time_windows"] = _windows(real, nodes, rng)
    if listed_kinds(made):
        # Plans for questions have no rests and no other ends, which would blur their times.
        unwanted = set(TIMETABLE_KEYS) - file.problem.fields.keys()
        kinds = _kinds(made, named, rng)
        made["vehicles"] = [{k: kind[k] for k in kind if k not in unwanted} for kind in kinds]
    made.pop("duration_limit", None)
    return made | _places(real, nodes, rng)


def _rounded_scale(values: Any) -> Scale:
    scale = Scale.of(abs(v) if type(v) in (int, float) else v for v in values if v)
    if scale.names:
        return scale
    return replace(scale, low=rounded(scale.low, math.floor), high=rounded(scale.high, math.ceil))


def _number_like(value: float, scale: Scale, rng: random.Random) -> float:
    """Only its sign stays."""
    return value and plain(math.copysign(scale.tidy(rng), value))


def _places(real: Instance, nodes: int, rng: random.Random) -> Instance:
    leg = typical_leg(real)
    side, step = rounded(2 * leg), step_for(4 * leg)
    points = [
        [plain(round(rng.uniform(0, side) / step) * step) for _ in "xy"] for _ in range(nodes)
    ]
    lengths = [[plain(math.ceil(math.dist(a, b) / step) * step) for b in points] for a in points]
    places: Instance = {"distance_matrix": lengths}
    if "coordinates" in real:
        places["coordinates"] = points
    if "duration_matrix" in real:
        pace = rounded(typical_leg(real, "duration_matrix") / leg)
        places["duration_matrix"] = mapped(lengths, lambda length: math.ceil(length * pace))
    return places


def _windows(real: Instance, nodes: int, rng: random.Random) -> list[list[float]]:
    windows, depots = real["time_windows"], real["depots"]
    day = [_hours(real, window) for window in windows[:depots]]
    opens, closes = (_rounded_scale(w[side] for w in windows[depots:]) for side in (0, 1))
    starts = [max(opens.tidy(rng) * (rng.random() < 0.5), day[0][0]) for _ in range(depots, nodes)]
    return day + [[start, max(start, closes.tidy(rng))] for start in starts]


def _hours(real: Instance, span: list[float]) -> list[float]:
    if real.get("clock_times") and math.isfinite(span[1]):
        return [_HOUR * math.floor(span[0] / _HOUR), _HOUR * math.ceil(span[1] / _HOUR)]
    return [rounded(span[0], math.floor), rounded(span[1], math.ceil)]


def _kinds(made: Instance, named: Collection[str], rng: random.Random) -> list[Instance]:
    others = [kind for kind in made["vehicles"] if kind["name"] not in named]
    some = rng.sample(others, min(len(others), _MOST_KINDS))
    kinds = []
    for kind in (kind for kind in made["vehicles"] if kind["name"] in named or kind in some):
        exact = {key: kind[key] for key in ("depot", "may_serve")}
        hours = made["time_windows"][kind["depot"]] if "time_windows" in made else [0, math.inf]
        numbers = {key: mapped(value, rounded) for key, value in kind.items()}
        if "shift_limit" not in named:  # it would put a day's start off, and blur the times
            numbers["shift_limit"] = math.inf
        kinds.append(numbers | exact | {"working_hours": hours})
    return kinds
