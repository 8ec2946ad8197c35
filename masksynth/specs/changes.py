"""Changes that make a drawn instance like one that a user may have. Each keeps it metric."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from masksynth.specs.subsets import units_in
from masksynth.specs.ties import doublings_left
from urs_core.constraints.visits import plane_distances
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute

Tensors = dict[str, Tensor]
Change = Callable[[Instances, np.random.Generator], Tensors]  # a batch of one -> its new fields


def shared_addresses(one: Instances, rng: np.random.Generator) -> Tensors:
    """Most customers take the place and the times of one of three."""
    nodes, customers = np.arange(one.nodes), np.arange(one.depots, one.nodes)
    moved = customers[rng.random(len(customers)) < 0.8]
    nodes[moved] = rng.choice(rng.choice(customers, 3), len(moved))
    return _moved_to(one, nodes)


def one_warehouse(one: Instances, rng: np.random.Generator) -> Tensors:
    nodes, pickups = np.arange(one.nodes), one["pairs"][0, :, 0].numpy()
    nodes[pickups] = rng.choice(pickups)
    return _moved_to(one, nodes)


def _moved_to(one: Instances, nodes: np.ndarray) -> Tensors:
    names = {"coordinates", "time_windows", "service_time", "distance_matrix", "duration_matrix"}
    places = replace(one, tensors={name: one[name] for name in one.tensors if name in names})
    return dict(places.take_nodes(torch.from_numpy(nodes)[None]).tensors)


def one_far_customer(one: Instances, rng: np.random.Generator) -> Tensors:
    """All others move close to the first node."""
    points, far = one["coordinates"], int(rng.integers(one.depots, one.nodes))
    near = points[:, :1] + (points - points[:, :1]) / 256
    near[:, : one.depots], near[:, far] = points[:, : one.depots], points[:, far]
    return {"coordinates": near, "distance_matrix": plane_distances(near)}


def depot_out_of_town(one: Instances, rng: np.random.Generator) -> Tensors:
    points = one["coordinates"]
    centre = points[:, one["distance_matrix"][0, 0].argsort()[one.nodes // 2], None]
    town = centre + (points - centre) / 32
    town[:, : one.depots] = points[:, : one.depots]
    return {"coordinates": town, "distance_matrix": plane_distances(town)}


def origin_far_away(one: Instances, rng: np.random.Generator) -> Tensors:
    """As on a map."""
    points = one["coordinates"]
    return {"coordinates": points + 64 * _power_of_two_above(points)}


def origin_in_the_middle(one: Instances, rng: np.random.Generator) -> Tensors:
    points = one["coordinates"]
    return {"coordinates": points - (points.amin(1, True) + points.amax(1, True)) / 2}


def one_long_service(one: Instances, rng: np.random.Generator) -> Tensors:
    """That of the customer who most risks a late way home. The others take a moment."""
    service = one["service_time"]
    home = one["time_windows"][:, :, 1] + service + one["distance_matrix"][:, :, 0]
    longest = (home * (service > 0)).argmax(1, keepdim=True)
    return {
        "service_time": torch.where(torch.arange(one.nodes) == longest, service, service / 4096)
    }


def late_day(one: Instances, rng: np.random.Generator) -> Tensors:
    windows = one["time_windows"]
    return {"time_windows": windows + 64 * _power_of_two_above(windows)}


def two_shifts(one: Instances, rng: np.random.Generator) -> Tensors:
    """The later half of the windows moves behind a long pause."""
    windows = one["time_windows"]
    later = (windows[:, :, :1] > windows[:, :, :1].median()).repeat(1, 1, 2)
    later[:, : one.depots] = torch.tensor([False, True])
    return {"time_windows": windows + later * windows.max()}


def booked_slots(one: Instances, rng: np.random.Generator) -> Tensors:
    """Windows widen to whole slots, of which the day has a few."""
    windows = one["time_windows"]
    slot = _power_of_two_above(windows) / 8
    opens, closes = (windows / slot).unbind(2)
    return {"time_windows": slot * torch.stack([opens.floor(), closes.ceil()], 2)}


def full_truckloads(one: Instances, rng: np.random.Generator) -> Tensors:
    return {"capacity": one["demand"].abs().amax(1)}


def small_parcels(one: Instances, rng: np.random.Generator) -> Tensors:
    """Room for most of the customers."""
    amounts = one["demand"].abs() * torch.from_numpy(rng.random(one.nodes) < 0.7)
    return {"capacity": amounts.sum(1).maximum(one["capacity"])}


def equal_loads(one: Instances, rng: np.random.Generator) -> Tensors:
    demand = one["demand"]
    return {"demand": demand.sign() * demand[0, rng.integers(one.depots, one.nodes)].abs() + 0.0}


def mostly_no_demand(one: Instances, rng: np.random.Generator) -> Tensors:
    """Zeroing by amount keeps the two ends of a pair alike."""
    demand = one["demand"]
    return {"demand": demand * (demand.abs() > demand.abs().quantile(0.7, interpolation="lower"))}


def mostly_pickups(one: Instances, rng: np.random.Generator) -> Tensors:
    signs = torch.from_numpy(np.where(rng.random(one.nodes) < 0.9, -1, 1))
    return {"demand": one["demand"].abs() * signs + 0.0}


def only_pickups(one: Instances, rng: np.random.Generator) -> Tensors:
    return {"demand": 0.0 - one["demand"].abs()}


def sorted_by_a_column(one: Instances, rng: np.random.Generator) -> Tensors:
    columns = [name for name in one.tensors if one.fields[name].axis == "node"]
    if not columns:
        return {}
    fixed = max(one.depots, 1)  # a user's tour begins at node 0, depot or not
    column = one[rng.choice(columns)][0].reshape(one.nodes, -1)[fixed:, 0]
    order = torch.cat([torch.arange(fixed), fixed + column.argsort()])
    return dict(one.take_nodes(order[None]).tensors)


def rising_with_demand(names: list[str], one: Instances, rng: np.random.Generator) -> Tensors:
    order = one.depots + one["demand"][:, one.depots :].abs().argsort(1)
    return {n: one[n].scatter(1, order, one[n][:, one.depots :].sort(1).values) for n in names}


def nothing_binds(one: Instances, rng: np.random.Generator) -> Tensors:
    """One route may serve everyone, as far as the built-in rules go."""
    limits = ("capacity", "distance_limit", "duration_limit")
    loose = {name: 128 * one[name] for name in limits if name in one}
    if "time_windows" in one:
        opens, closes = one["time_windows"].unbind(2)
        loose["time_windows"] = torch.stack([opens, 128 * closes.max().expand_as(opens)], 2)
    return loose


def at_the_ends(
    attributes: list[Attribute], end: int, one: Instances, rng: np.random.Generator
) -> Tensors:
    """Customers' attributes at one end of their ranges, the instance's at the other."""
    changed = nothing_binds(one, rng) if end == 0 else {}
    for attribute in attributes:
        per_customer = attribute.per == "customer"
        values = torch.full_like(one[attribute.name], attribute.bounds[end == per_customer])
        if per_customer:
            values[:, : one.depots] = 0
        changed[attribute.name] = values
    return changed


def higher_limits(names: list[str], one: Instances, rng: np.random.Generator) -> Tensors:
    """No prompt gives their ranges, and a user's day need not keep to them."""
    return nothing_binds(one, rng) | {name: 4 * one[name] for name in names}


def in_fine_units(unit: str, one: Instances, rng: np.random.Generator) -> Tensors:
    most = doublings_left(one, unit)[0]
    return dict(one.rescale(unit, 2.0 ** int(rng.integers(most // 2, most + 1))).tensors)


def fractional_loads(one: Instances, rng: np.random.Generator) -> Tensors:
    return dict(one.rescale("load", 1 / 16).tensors)


def uneven_loads(one: Instances, rng: np.random.Generator) -> Tensors:
    """Hundreds of different amounts in place of a few."""
    shares = torch.zeros(one.nodes, dtype=torch.float64)
    units = torch.tensor(units_in(one))
    shares[units] = torch.from_numpy(rng.integers(32, 65, (len(units), 1)) / 64)
    return {"demand": one["demand"] * shares}


def _power_of_two_above(values: Tensor) -> Tensor:
    """Adding or dividing by it keeps exact numbers exact."""
    return values.abs().max().clamp(min=2**-8).log2().ceil().exp2()
