"""Draws from a spec's own generator or listed instances."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from masksynth.errors import InputError
from masksynth.formats import json_instance
from masksynth.formats.text import quoted
from masksynth.specs.subsets import units_in, with_customers
from masksynth.specs.supervision import supervised
from masksynth.specs.tiny_instances import with_tied_attributes
from masksynth.specs.user_code import FAULTS, PATIENT_SECONDS, UserCode
from urs_core.constraints.asymmetric import shortest_paths
from urs_core.instances.batch import Instances
from urs_core.instances.fleets import stack_fleets
from urs_core.instances.kinds import Kinds
from urs_core.instances.plain import Instance, Routes, listed_kinds
from urs_core.problem.problem import Problem

_PLACES = {"coordinates", "distance_matrix"}
_TRAVELLED = {"distance_matrix", "distance_matrix_2", "duration_matrix"}
_TINY_DEPOTS = 3
_SOLUTION = "routes"  # the key under which a generator may give one


@dataclass(frozen=True, eq=False)
class InstanceOrigin:
    """Where a spec's instances come from. `source` is what messages call the spec."""

    problem: Problem
    source: str
    generator: UserCode | None
    instances: tuple[Instance, ...]

    def __post_init__(self) -> None:
        if name := next((a.name for a in self.problem.attributes if not a.drawable), None):
            raise InputError(
                f"{self.source}: attributes.{name}: give a range, such as integers: [1, 9], "
                "since instances must be drawn for this; `solve` and `check` need none"
            )


def from_listed(
    origin: InstanceOrigin, count: int, customers: int, rng: np.random.Generator, tiny: bool
) -> Instances:
    """Random customers out of the listed instances that have enough of them."""
    sizes = [len(each["distance_matrix"]) - each["depots"] for each in origin.instances]
    customers = min(customers, max(sizes))
    large = [each for each, size in zip(origin.instances, sizes, strict=True) if size >= customers]
    starts = _starts(origin.problem, large[rng.integers(len(large))])
    large = [each for each in large if _starts(origin.problem, each) == starts]
    picks, repeats = np.unique(rng.integers(len(large), size=count), return_counts=True)
    batches = []
    for pick, repeat in zip(picks, repeats, strict=True):
        one = stack_for_masks(origin.problem, large[pick])
        units = np.array(units_in(one))
        wanted = customers // units.shape[1]
        choices = [sorted(rng.permutation(units)[:wanted].ravel().tolist()) for _ in range(repeat)]
        batches.append(with_customers(one, choices))
    return _fit_to_judge(origin, batches, rng, tiny)


def stack_for_masks(problem: Problem, instance: Instance, kinds: int = 0) -> Instances:
    """A batch of one, without what no mask answers for: vehicles differ only in their attributes.

    The last kind is repeated until there are `kinds`. Among several depots each gets its own.
    """
    if not (fleet := listed_kinds(instance)):
        return problem.stack([instance])
    if not problem.vehicle_attributes:
        capacity = max(kind["capacity"] for kind in fleet)
        return Instances.stack([instance | {"capacity": capacity}], problem.fields)
    fleet = fleet + fleet[-1:] * (kinds - len(fleet))
    one = stack_fleets([instance | {"vehicles": fleet}], problem.fields, problem.open_routes)
    if instance["depots"] == 1:
        return one
    return replace(one, kinds=Kinds(tuple(range(len(fleet))), len(fleet), problem.open_routes))


def _starts(problem: Problem, instance: Instance) -> tuple[int, int]:
    """The numbers of depots and of kinds, which the instances of a batch share."""
    return instance["depots"], len(instance["vehicles"]) if problem.vehicle_attributes else 0


def from_generator(
    origin: InstanceOrigin,
    generator: UserCode,
    base: Instances,
    rng: np.random.Generator,
    tiny: bool,
) -> Instances:
    """The generator gives whole instances, or just some keys to lay over those of `base`."""
    batches, _, whole = _generated(origin.problem, generator, base, rng, tiny)
    return _fit_to_judge(origin, batches, rng, tiny and whole)


def with_known_solutions(
    problem: Problem, generator: UserCode, base: Instances, rng: np.random.Generator
) -> list[tuple[Instances, Routes]]:
    """Those of the generator's instances that come with a solution, each as a batch of one."""
    batches, solutions, _ = _generated(problem, generator, base, rng, tiny=False)
    pairs = zip(batches, solutions, strict=True)
    return [(one, routes) for one, routes in pairs if routes is not None]


def _generated(
    problem: Problem, generator: UserCode, base: Instances, rng: np.random.Generator, tiny: bool
) -> tuple[list[Instances], list[Routes | None], bool]:
    """Batches of one, their known solutions, and whether the generator gives whole instances."""
    source = f"{generator.file_name}: generate({base.customers}, rng)"
    given = [_call(generator, base.customers, rng) for _ in range(len(base))]
    solutions = [_take_solution(problem, keys, source) for keys in given]
    whole = bool(_PLACES & given[0].keys())
    if not whole:
        base = with_tied_attributes(problem, base, rng) if tiny else base
        given = [_laid_over(problem, base, i, keys, source) for i, keys in enumerate(given)]
    instances = [json_instance.validate(each, problem, source) for each in given]
    kinds = max(_starts(problem, each)[1] for each in instances)
    batches = [stack_for_masks(problem, each, kinds) for each in instances]
    if kinds and instances[0]["depots"] > 1:  # their depots have been renumbered
        solutions = [None] * len(batches)
    for batch in batches:
        if (batch.customers, batch.depots) != (base.customers, batches[0].depots):
            raise InputError(
                f"{source}: gave {batch.customers} customers and {batch.depots} depots; "
                "give n customers, after the same number of depots each time"
            )
    return batches, solutions, whole


def _take_solution(problem: Problem, keys: Instance, source: str) -> Routes | None:
    routes = None if _SOLUTION in problem.fields else keys.pop(_SOLUTION, None)
    if routes is None:
        return None
    if not (
        isinstance(routes, list)
        and all(isinstance(r, list) and all(type(node) is int for node in r) for r in routes)
    ):
        raise InputError(
            f"{source}: routes is {quoted(routes)}; give a list of routes, each a list of node "
            "numbers that begins with its depot, such as [[0, 2, 1], [0, 3]]"
        )
    return routes


def _call(generator: UserCode, customers: int, rng: np.random.Generator) -> Instance:
    function = generator.function
    try:
        result = supervised(lambda: function(customers, rng), PATIENT_SECONDS, generator.printed)
    except FAULTS as error:
        context = f"in generate({customers}, rng), where rng is a numpy.random.Generator"
        raise generator.failure(error, context) from error
    if not isinstance(result, dict):
        raise InputError(
            f"{generator.file_name}: generate returned {quoted(result)}; "
            "return a dict with the keys of an instance"
        )
    return {key: _plain(value) for key, value in result.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _laid_over(
    problem: Problem, base: Instances, index: int, keys: Instance, source: str
) -> Instance:
    for attribute in problem.attributes:
        key = "vehicles" if attribute.per == "vehicle" else attribute.name
        if attribute.bounds == (0, 0) and key not in keys:
            raise InputError(f"{source}: '{attribute.name}' is missing; return it, or give a range")
    instance = base.to_dict(index)
    if "coordinates" in instance:
        del instance["distance_matrix"]
    spare_depots = problem.depots - instance["depots"]  # tiny instances have fewer
    for name, value in keys.items():
        per_node = name in problem.fields and problem.fields[name].axis == "node"
        instance[name] = value[spare_depots:] if per_node and isinstance(value, list) else value
    if "vehicles" in problem.planning(instance):
        instance["vehicles"] = _kinds_laid_over(problem, base.to_dict(index), keys)
        instance.pop("capacity", None)
    return instance


def _kinds_laid_over(problem: Problem, base: Instance, keys: Instance) -> Any:
    """The generator's kinds, or else the drawn ones. They need not give a capacity."""
    drawn = base.get("vehicles", [base])
    capacity = {"capacity": keys.get("capacity", drawn[0]["capacity"])}
    own = ["depot", *(attribute.name for attribute in problem.vehicle_attributes)]
    kinds = keys["vehicles"] if "vehicles" in keys else [{k: d[k] for k in own} for d in drawn]
    if not isinstance(kinds, list):
        return kinds  # validation says what is wrong
    return [capacity | kind if isinstance(kind, dict) else kind for kind in kinds]


def _fit_to_judge(
    origin: InstanceOrigin, batches: list[Instances], rng: np.random.Generator, tighten: bool
) -> Instances:
    shared = [name for name in batches[0].tensors if all(name in batch for batch in batches)]
    first = replace(batches[0], tensors={name: batches[0][name] for name in shared})
    instances = metric(Instances.concatenate([first, *batches[1:]]))
    if tighten and instances.depots > _TINY_DEPOTS:
        kept = [*range(_TINY_DEPOTS), *range(instances.depots, instances.nodes)]
        instances = instances.take_nodes(torch.tensor([kept] * len(instances)), _TINY_DEPOTS)
    if tighten:
        instances = _tightened(origin.problem, instances, rng)
    servable = (~origin.problem.unservable(instances).any(1)).nonzero()[:, 0]
    if 2 * len(servable) < len(instances):
        raise InputError(
            f"{origin.source}: {'generator' if origin.generator else 'instances'}: its draws are "
            "infeasible: most have a customer whom no trip can serve; widen their limits"
        )
    return instances.select(servable[torch.arange(len(instances)) % len(servable)])


def metric(instances: Instances) -> Instances:
    """Where a detour is shorter than an arc, no mask that looks one move ahead is exact."""
    tensors = dict(instances.tensors)
    for name, matrix in instances.tensors.items():
        if name in _TRAVELLED and instances.fields[name].axis == "arc":
            closure = shortest_paths(matrix)
            tensors[name] = torch.where(closure < matrix * (1 - 1e-12), closure, matrix)
    return replace(instances, tensors=tensors)


def _alike_at_copies(matrices: torch.Tensor, instances: Instances) -> torch.Tensor:
    """[batch, nodes, nodes] with 0 on the diagonal, and equal for all copies of one depot."""
    matrices.diagonal(dim1=1, dim2=2).zero_()
    hidden = instances.kinds.hidden if instances.kinds else 0
    nodes = torch.arange(instances.nodes).clamp(min=hidden)
    return matrices[:, nodes[:, None], nodes]


def _tightened(problem: Problem, instances: Instances, rng: np.random.Generator) -> Instances:
    """Limits made for many customers never bind on a few, so lower most of them."""
    count, tensors = len(instances), dict(instances.tensors)

    def sometimes(name: str, values: torch.Tensor) -> None:
        chosen = torch.from_numpy(rng.random(count) < 0.7).view(-1, *[1] * (values.dim() - 1))
        tensors[name] = torch.where(chosen, values, tensors[name])

    if "capacity" in instances:
        amounts = instances["demand"].abs()
        some = (amounts * torch.from_numpy(rng.random(amounts.shape) < 0.6)).sum(1)
        sometimes("capacity", some.maximum(amounts.amax(1)).minimum(instances["capacity"]))
    if "distance_limit" in instances:
        legs = problem.as_travelled(instances, "distance_matrix")
        trip = (legs[:, 0] + legs[:, :, 0]).amax(1) * torch.from_numpy(rng.uniform(1, 1.6, count))
        sometimes("distance_limit", trip.minimum(instances["distance_limit"]))
    for attribute in problem.attributes:
        if attribute.small:
            low, high = attribute.small
            values = rng.uniform(low, high + attribute.integers, instances[attribute.name].shape)
            small = torch.from_numpy(np.floor(values) if attribute.integers else values)
            if attribute.per == "customer":
                small[:, : instances.depots] = 0
            elif attribute.per == "vehicle":
                small[:, instances.depots :] = 0
            elif attribute.per == "pair":
                small = _alike_at_copies(small, instances)
            sometimes(attribute.name, small)
    return replace(instances, tensors=tensors)
