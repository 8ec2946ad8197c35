"""The unified data representation: every problem as the same slots, and λ for those in use."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from urs_core.constraints.base import share
from urs_core.constraints.features import AMOUNTS, NODE_TYPES
from urs_core.instances.batch import Instances
from urs_core.policies.geometry import Balanced, balance, mirrored, over_maximum, unit_points
from urs_core.policies.urs.settings import URSSettings
from urs_core.problem.problem import Problem

SLOTS = ("identifier", "coordinates", *AMOUNTS, *NODE_TYPES)
_NEAREST = 8
EXTENDED_WIDTH = 2 * _NEAREST + 3


@dataclass(frozen=True)
class Representation:
    """A batch of any problem as URS's inputs."""

    slots: Tensor  # λ, [len(SLOTS)]
    positions: Tensor  # ρ, [batch, nodes, views, 3]
    attributes: Tensor  # ω, [batch, nodes, len(AMOUNTS)]
    node_types: Tensor  # ξ, [batch, nodes, len(NODE_TYPES)]
    extended: Tensor  # [batch, nodes, EXTENDED_WIDTH]
    load_share: Tensor  # [batch, nodes]
    costs: Tensor  # D over its maximum, [batch, nodes, nodes]
    relation: Tensor | None  # R, 0 between partners and else 1, [batch, nodes, nodes]

    @property
    def worth(self) -> Tensor:
        """Each node's prize and penalty together, [batch, nodes]."""
        return self.attributes[:, :, [AMOUNTS.index("prize"), AMOUNTS.index("penalty")]].sum(2)

    @property
    def service(self) -> Tensor:
        return self.attributes[:, :, AMOUNTS.index("service")]


def represent(
    problem: Problem,
    instances: Instances,
    views: int,
    generator: torch.Generator,
    settings: URSSettings,
) -> Representation:
    features, partners = problem.features(instances), problem.partners(instances)
    asymmetric = problem.asymmetric
    costs = instances["distance_matrix"].float()
    if asymmetric and settings.balanced_costs:
        # Directed costs can say for themselves that the way back is free.
        travelled = problem.as_travelled(instances, "distance_matrix").float()
        balanced = balance(travelled, instances.depots, _route_count(problem, features, costs))
        costs = balanced.costs
        features.pop("open_route", None)
        if "penalty" in features:
            features["penalty"] = _balanced_penalty(problem, instances, balanced)
    costs = over_maximum(costs)
    used = {*features, "identifier" if asymmetric else "coordinates"}
    absent = torch.zeros_like(costs[:, 0])
    return Representation(
        slots=costs.new_tensor([slot in used for slot in SLOTS]),
        positions=_positions(instances, asymmetric, views, generator),
        attributes=torch.stack([features.get(slot, absent) for slot in AMOUNTS], 2),
        node_types=torch.stack([features.get(slot, absent) for slot in NODE_TYPES], 2),
        extended=_extended(costs, instances.depots, features.get("load_share", absent)),
        load_share=features.get("load_share", absent),
        costs=costs,
        relation=None if partners is None else _relation(partners),
    )


def _positions(
    instances: Instances, asymmetric: bool, views: int, generator: torch.Generator
) -> Tensor:
    """Views are symmetries of the square or, without coordinates, fresh random identifiers."""
    device = instances.device
    if asymmetric:
        shape = (len(instances), instances.nodes, views, 1)
        identifiers = torch.rand(shape, generator=generator, device=device)
        return torch.nn.functional.pad(identifiers, (0, 2))
    points = mirrored(unit_points(instances), torch.arange(views, device=device))
    return torch.nn.functional.pad(points, (1, 0))


def _route_count(problem: Problem, features: dict[str, Tensor], costs: Tensor) -> Tensor:
    """About how many routes it takes, by load and by time: [batch]."""
    routes = costs.new_ones(len(costs))
    if problem.one_route or problem.paired:
        return routes
    for slot in features.keys() & {"load_share", "service"}:
        routes = routes.maximum(features[slot].relu().sum(1))
    return routes


def _balanced_penalty(problem: Problem, instances: Instances, balanced: Balanced) -> Tensor:
    """Leaving a node out also saves what balancing took off its arcs: [batch, nodes]."""
    penalty = balanced.scale * instances["penalty"].float() - balanced.per_visit
    penalty[:, : instances.depots] = 0
    tensors = {**instances.tensors, "distance_matrix": balanced.costs, "penalty": penalty}
    return problem.features(replace(instances, tensors=tensors))["penalty"]


def _extended(costs: Tensor, depots: int, load_share: Tensor) -> Tensor:
    """Each node's nearest distances out and in, its way to and from a depot, and its load."""
    nodes = costs.shape[1]
    ranks = torch.arange(1, _NEAREST + 1, device=costs.device).clamp(max=nodes - 1)
    kept = min(_NEAREST + 1, nodes)
    nearest = torch.cat(
        [m.topk(kept, largest=False).values[:, :, ranks] for m in (costs, costs.mT)], 2
    )
    nearest = share(nearest, nearest.mean((1, 2), keepdim=True)).clamp(max=5) - 1
    if depots:
        ways = [costs[:, :depots].amin(1), costs[:, :, :depots].amin(2)]
    else:
        ways = [torch.zeros_like(load_share)] * 2
    return torch.cat([nearest, 4 * torch.stack([*ways, load_share], 2)], 2)


def _relation(partners: Tensor) -> Tensor:
    others = torch.arange(partners.shape[1], device=partners.device)
    return (partners[:, :, None] != others).float()
