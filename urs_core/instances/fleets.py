"""Batching plain instances that list their vehicles."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import torch

from urs_core.instances.batch import Instances
from urs_core.instances.fields import Field, encoded
from urs_core.instances.kinds import Kinds
from urs_core.instances.plain import Instance

OF_KIND = " of the kind"  # ends the name of a field that, by kind, replaces the instance's own
COUNT = "vehicles of each kind"


def stack_fleets(
    instances: Sequence[Instance], fields: Mapping[str, Field], open_routes: bool
) -> Instances:
    """Instances whose kinds have the same depots, and differ only in attributes per vehicle.

    Every kind gets the largest capacity.
    """
    fleets = [instance["vehicles"] for instance in instances]
    homes = {tuple(kind["depot"] for kind in fleet) for fleet in fleets}
    if len(homes) > 1:
        raise ValueError("instances of one batch need the same kinds of vehicle")
    alike = [
        instance | {"capacity": max(kind["capacity"] for kind in instance["vehicles"])}
        for instance in instances
    ]
    shared = Instances.stack(alike, {n: f for n, f in fields.items() if not f.per_vehicle})
    own = {
        field: [[encoded(kind[name], field) for kind in fleet] for fleet in fleets]
        for name, field in fields.items()
        if field.per_vehicle
    }
    return shared.with_kinds(Kinds(homes.pop(), shared.depots, open_routes), own)


def with_limits_by_kind(
    batch: Instances, instances: Sequence[Instance], built_in: Container[str]
) -> Instances:
    """The result of `stack_fleets`, with each kind's own count, capacity, distance and hours.

    `built_in` names the fields that are no user's attribute. No mask knows of a shift, a release
    time, a reload or whom a vehicle may serve.
    """
    tensors, fields = dict(batch.tensors), dict(batch.fields)

    def by_kind(key: str) -> torch.Tensor:
        values = [[kind[key] for kind in instance["vehicles"]] for instance in instances]
        return torch.tensor(values, dtype=torch.float64)

    def add(name: str, unit: str, values: torch.Tensor) -> None:
        tensors[name] = torch.nn.functional.pad(values, (0, batch.customers))
        fields[name] = Field(name, "node", unit, "", per_vehicle=True)

    add(COUNT, "count", by_kind("count"))
    for key in ("capacity", "distance_limit"):
        if key in built_in:
            add(key + OF_KIND, fields[key].unit, by_kind(key).minimum(tensors[key][:, None]))
    if "time_windows" in built_in:
        hours, windows = by_kind("working_hours"), tensors["time_windows"].clone()
        hours[:, :, 0] += by_kind("loading_time")
        windows[:, : batch.depots] = torch.where(hours.isinf(), windows[:, : batch.depots], hours)
        tensors["time_windows"] = windows
    return replace(batch, tensors=tensors, fields=fields)
