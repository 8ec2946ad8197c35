"""Instances of real size that users have and generators do not draw. All stay metric."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from masksynth.errors import InputError
from masksynth.specs.spec import Spec
from masksynth.specs.subsets import units_in
from masksynth.specs.ties import doublings_left, nudged
from urs_core.constraints.visits import plane_distances
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute

Tensors = dict[str, Tensor]
Change = Callable[[Instances, np.random.Generator], Tensors]  # a batch of one -> its new fields

_FURTHER_CHANGES = 0.12  # the chance of each, on top of the one that an instance is there for
_UNEVEN = 0.4  # real loads mostly are
_PLACES = re.compile("coordinates|distance_matrix|duration_matrix")
_TRIES = 4  # since a change may put a customer out of reach


def unusual_draws(
    spec: Spec, customers: int, seed: int, each: int, free_units: Collection[str]
) -> Instances:
    return varied(spec, _bases(spec, customers, seed), seed, each, free_units)


def varied(
    spec: Spec, drawn: Instances, seed: int, each: int, free_units: Collection[str]
) -> Instances:
    """Up to `each` instances for every change, and as many that are left as they were drawn.

    `free_units` are those whose scale the checkers do not care about.
    """
    rng = np.random.default_rng([seed, drawn.customers])
    changes = [*_changes(spec, drawn), *_other_units(spec, free_units)]
    kept = [drawn.select(slice(each))]
    for wanted in changes * each:
        for _ in range(_TRIES):
            one = drawn.select([int(rng.integers(len(drawn)))])
            for change in changes:
                chance = _UNEVEN if change is _uneven_loads else _FURTHER_CHANGES
                if change is wanted or rng.random() < chance:
                    one = replace(one, tensors={**one.tensors, **change(one, rng)})
            if _servable(spec, one):
                kept.append(one)
                break
    return Instances.concatenate(kept)


def clear_of_ties(spec: Spec, instances: Instances) -> Instances:
    """Without the instances in which rounding decides whether a customer can be served."""
    up, down = map(spec.problem.unservable, nudged(instances))
    return instances.select(~(up | down).any(1))


def _bases(spec: Spec, customers: int, seed: int) -> Instances:
    """Usual draws, and for a built-in problem those with the tiny generator's ties and limits."""
    usual = spec.draw(4, customers, seed)
    if spec.problem.custom or spec.generator or spec.instances:
        return usual
    tiny = spec.draw(8, customers, seed, tiny=True)
    return Instances.concatenate([usual, tiny]) if tiny.depots == usual.depots else usual


def _servable(spec: Spec, one: Instances) -> bool:
    if not len(clear_of_ties(spec, one)):
        return False
    try:
        passes = spec.draws.lone_trips_pass(one.to_dict(0)) if spec.checker else True
    except InputError:  # the checker was not written for such values
        return False
    return passes or not spec.draws.serves_alone


def _changes(spec: Spec, drawn: Instances) -> Iterator[Change]:
    problem, source = spec.problem, spec.checker.sources if spec.checker else ""
    places_count = problem.has_windows or problem.limits_distance or _PLACES.search(source)
    if not (_is_planted(spec) and places_count):
        yield _shared_addresses
        yield from [_one_far_customer] * ("coordinates" in drawn)
    if "coordinates" in drawn and "coordinates" not in source:
        yield _origin_in_the_middle
    if _is_planted(spec):
        return
    yield _nothing_binds
    if "capacity" in drawn and drawn.fields["capacity"].axis == "instance":
        yield from (_full_truckloads, _small_parcels)
    if not problem.custom:  # a user's rule may say nothing of these cases
        yield from (_one_long_service, _late_day, _two_shifts, _booked_slots) * problem.has_windows
        yield from [_mostly_no_demand] * ("demand" in drawn and problem.allows_zero_demand)
        yield from [_mostly_pickups] * (problem.signed_demand and not problem.paired)
    ranged = [a for a in problem.attributes if a.per in ("customer", "instance")]
    if ranged := [attribute for attribute in ranged if attribute.bounds != (0, 0)]:
        yield from (partial(_at_the_ends, ranged, end) for end in (0, 1))
    if limits := [a.name for a in ranged if a.per == "instance" and a.unit != "number"]:
        yield partial(_higher_limits, limits)


def _other_units(spec: Spec, free_units: Collection[str]) -> Iterator[Change]:
    yield from (partial(_in_fine_units, unit) for unit in sorted(free_units))
    own_loads = any(attribute.unit == "load" for attribute in spec.problem.attributes)
    if "load" in free_units and not (own_loads or _is_planted(spec)):
        yield from (_fractional_loads, _uneven_loads)


def _is_planted(spec: Spec) -> bool:
    """Whether a generator builds instances around a user's rule, so a mask may count on them."""
    return bool(spec.generator and spec.checker)


def _shared_addresses(one: Instances, rng: np.random.Generator) -> Tensors:
    """Most customers take the place and the times of one of three."""
    nodes, customers = np.arange(one.nodes), np.arange(one.depots, one.nodes)
    moved = customers[rng.random(len(customers)) < 0.8]
    nodes[moved] = rng.choice(rng.choice(customers, 3), len(moved))
    names = {"coordinates", "time_windows", "service_time", "distance_matrix", "duration_matrix"}
    places = replace(one, tensors={name: one[name] for name in one.tensors if name in names})
    return dict(places.take_nodes(torch.from_numpy(nodes)[None]).tensors)


def _one_far_customer(one: Instances, rng: np.random.Generator) -> Tensors:
    """All others move close to the first node."""
    points, far = one["coordinates"], int(rng.integers(one.depots, one.nodes))
    near = points[:, :1] + (points - points[:, :1]) / 256
    near[:, : one.depots], near[:, far] = points[:, : one.depots], points[:, far]
    return {"coordinates": near, "distance_matrix": plane_distances(near)}


def _origin_in_the_middle(one: Instances, rng: np.random.Generator) -> Tensors:
    points = one["coordinates"]
    return {"coordinates": points - (points.amin(1, True) + points.amax(1, True)) / 2}


def _one_long_service(one: Instances, rng: np.random.Generator) -> Tensors:
    """That of the customer who most risks a late way home. The others take a moment."""
    service = one["service_time"]
    home = one["time_windows"][:, :, 1] + service + one["distance_matrix"][:, :, 0]
    longest = (home * (service > 0)).argmax(1, keepdim=True)
    return {
        "service_time": torch.where(torch.arange(one.nodes) == longest, service, service / 4096)
    }


def _late_day(one: Instances, rng: np.random.Generator) -> Tensors:
    windows = one["time_windows"]
    return {"time_windows": windows + 64 * torch.exp2(windows.max().clamp(min=1).log2().ceil())}


def _two_shifts(one: Instances, rng: np.random.Generator) -> Tensors:
    """The later half of the windows moves behind a long pause."""
    windows = one["time_windows"]
    later = (windows[:, :, :1] > windows[:, :, :1].median()).repeat(1, 1, 2)
    later[:, : one.depots] = torch.tensor([False, True])
    return {"time_windows": windows + later * windows.max()}


def _booked_slots(one: Instances, rng: np.random.Generator) -> Tensors:
    """Windows widen to whole slots, of which the day has a few."""
    windows = one["time_windows"]
    slot = torch.exp2(windows.max().clamp(min=2**-8).log2().floor()) / 4
    opens, closes = (windows / slot).unbind(2)
    return {"time_windows": slot * torch.stack([opens.floor(), closes.ceil()], 2)}


def _full_truckloads(one: Instances, rng: np.random.Generator) -> Tensors:
    return {"capacity": one["demand"].abs().amax(1)}


def _small_parcels(one: Instances, rng: np.random.Generator) -> Tensors:
    """Room for most of the customers."""
    amounts = one["demand"].abs() * torch.from_numpy(rng.random(one.nodes) < 0.7)
    return {"capacity": amounts.sum(1).maximum(one["capacity"])}


def _mostly_no_demand(one: Instances, rng: np.random.Generator) -> Tensors:
    """Zeroing by amount keeps the two ends of a pair alike."""
    demand = one["demand"]
    return {"demand": demand * (demand.abs() > demand.abs().quantile(0.7, interpolation="lower"))}


def _mostly_pickups(one: Instances, rng: np.random.Generator) -> Tensors:
    signs = torch.from_numpy(np.where(rng.random(one.nodes) < 0.9, -1, 1))
    return {"demand": one["demand"].abs() * signs + 0.0}


def _nothing_binds(one: Instances, rng: np.random.Generator) -> Tensors:
    """One route may serve everyone, as far as the built-in rules go."""
    limits = ("capacity", "distance_limit", "duration_limit")
    loose = {name: 128 * one[name] for name in limits if name in one}
    if "time_windows" in one:
        opens, closes = one["time_windows"].unbind(2)
        loose["time_windows"] = torch.stack([opens, 128 * closes.max().expand_as(opens)], 2)
    return loose


def _at_the_ends(
    attributes: list[Attribute], end: int, one: Instances, rng: np.random.Generator
) -> Tensors:
    """Customers' attributes at one end of their ranges, the instance's at the other."""
    changed = _nothing_binds(one, rng) if end == 0 else {}
    for attribute in attributes:
        per_customer = attribute.per == "customer"
        values = torch.full_like(one[attribute.name], attribute.bounds[end == per_customer])
        if per_customer:
            values[:, : one.depots] = 0
        changed[attribute.name] = values
    return changed


def _higher_limits(names: list[str], one: Instances, rng: np.random.Generator) -> Tensors:
    """No prompt gives their ranges, and a user's day need not keep to them."""
    return _nothing_binds(one, rng) | {name: 4 * one[name] for name in names}


def _in_fine_units(unit: str, one: Instances, rng: np.random.Generator) -> Tensors:
    most = doublings_left(one, unit)[0]
    return dict(one.rescale(unit, 2.0 ** int(rng.integers(most // 2, most + 1))).tensors)


def _fractional_loads(one: Instances, rng: np.random.Generator) -> Tensors:
    return dict(one.rescale("load", 1 / 16).tensors)


def _uneven_loads(one: Instances, rng: np.random.Generator) -> Tensors:
    """Hundreds of different amounts in place of a few."""
    shares = torch.zeros(one.nodes, dtype=torch.float64)
    units = torch.tensor(units_in(one))
    shares[units] = torch.from_numpy(rng.integers(32, 65, (len(units), 1)) / 64)
    return {"demand": one["demand"] * shares}
