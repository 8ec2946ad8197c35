"""Our instances in the form and units that each of rl4co's environments takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from rl4co import envs
from rl4co.envs import RL4COEnvBase
from torch import Tensor

from masksynth.errors import InputError
from masksynth.rl4co_env.env import SpecEnv
from masksynth.specs import Spec
from masksynth.specs.ties import values_in
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem

Convert = Callable[[Mapping[str, Tensor]], Mapping[str, Tensor]]
_Fields = Mapping[str, Tensor]
_SCALES = 0.1, 1e4  # rl4co's tolerances are made for numbers of about 1
_LOADS = "coordinates", "demand", "capacity"


@dataclass(frozen=True)
class Conversion:
    """`convert` turns fields, float64 and depot first, into the tensors that `reset` takes."""

    convert: Convert
    names_start: bool  # whether the first action is the tour's first node


def conversion_for(env: RL4COEnvBase, spec: Spec, convert: Convert | None) -> Conversion:
    problem, name = spec.problem, type(env).__name__
    if problem.chooses_depot:
        raise InputError(f"{spec.source}: check_env cannot judge a choice of depots or vehicles")
    if isinstance(env, SpecEnv):
        fields, to_td = problem.fields, env.generator.to_td
        return Conversion(
            convert or (lambda f: to_td(Instances(problem.depots, f, fields))), problem.free_start
        )
    names_start = not problem.depots or getattr(env, "force_start_at_depot", False)
    if convert:
        return Conversion(convert, names_start)
    known = next((entry for kind, *entry in _KNOWN if isinstance(env, kind)), None)
    if known is None:
        raise InputError(
            f"check_env does not know what {name} takes; give convert=, a function from the "
            "spec's fields to the tensors that its reset takes"
        )
    function, needs, (depots, one_route) = known
    if missing := [field for field in needs if field not in problem.fields]:
        raise InputError(f"{name} needs {missing[0]}, which {spec.source} does not have")
    if (depots, one_route) != (problem.depots, problem.one_route):
        raise InputError(f"{name} and {spec.source} differ in their depots or number of routes")

    def converted(fields: _Fields) -> _Fields:
        tensors = {a.name: fields[a.name] for a in problem.attributes}
        tensors |= function(fields, env.generator, problem.open_routes)
        return {key: t.float() if t.is_floating_point() else t for key, t in tensors.items()}

    return Conversion(converted, names_start)


def other_rule(env: RL4COEnvBase, problem: Problem, at_a_limit: bool) -> str | None:
    """A rule that an environment keeps on purpose, though its validity check does not test it."""
    if at_a_limit:
        return "it stays 1e-6 below the limit" if isinstance(env, envs.OPEnv) else None
    if isinstance(env, envs.CVRPMVCEnv):
        return "it limits the number of vehicles"
    mixes = problem.signed_demand and not problem.has("backhaul_priority")
    if isinstance(env, envs.MTVRPEnv) and mixes:
        return "no delivery may follow a pickup, as in the BP variants"
    return None


def expressible(batch: Instances) -> Instances:
    """The instances that rl4co's conventions cover, with pickup i's delivery at i + n/2."""
    keep = torch.ones(len(batch), dtype=torch.bool)
    for unit in {batch.fields[name].unit for name in batch.tensors} & {"distance", "load", "prize"}:
        largest = values_in(batch, unit).abs().amax(1)
        keep &= (_SCALES[0] <= largest) & (largest <= _SCALES[1])
    if "time_windows" in batch:  # its clocks start at 0, and its windows have a length
        opens, closes = batch["time_windows"].unbind(2)
        keep &= (opens[:, 0] == 0) & (opens < closes).all(1)
    if "min_prize" in batch:  # prizes become shares of it, and that must not round a tie away
        keep &= batch["min_prize"].log2() % 1 == 0
    batch = batch.select(keep)
    if "pairs" not in batch or not len(batch):
        return batch
    order = torch.nn.functional.pad(batch["pairs"].mT.flatten(1), (1, 0))
    return batch.take_nodes(order)


def _tsp(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    return {"locs": fields["coordinates"]}


def _atsp(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    return {"cost_matrix": fields["distance_matrix"]}


def _places(fields: _Fields, generator: Any = None, is_open: bool = False) -> dict[str, Tensor]:
    return {"depot": fields["coordinates"][:, 0], "locs": fields["coordinates"][:, 1:]}


def _cvrp(fields: _Fields, generator: Any, is_open: bool) -> dict[str, Tensor]:
    capacity = fields["capacity"][:, None]
    demand = fields["demand"][:, 1:] * generator.vehicle_capacity / capacity
    return _places(fields) | {"demand": demand, "capacity": capacity}


def _cvrptw(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    times = {"durations": fields["service_time"], "time_windows": fields["time_windows"]}
    return _cvrp(fields, generator, is_open) | times


def _op(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    return _places(fields) | {
        "prize": fields["prize"][:, 1:],
        "max_length": fields["distance_limit"],
    }


def _pctsp(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    scale = generator.prize_required / fields["min_prize"][:, None]
    return _places(fields) | {
        "penalty": fields["penalty"][:, 1:],
        "deterministic_prize": fields["prize"][:, 1:] * scale,
        "stochastic_prize": fields.get("realised_prize", fields["prize"])[:, 1:] * scale,
    }


def _mtvrp(fields: _Fields, generator: Any, is_open: bool) -> _Fields:
    demand, capacity = fields["demand"], fields["capacity"][:, None]
    never = torch.full_like(demand, torch.inf)
    windows = fields.get("time_windows", torch.stack([torch.zeros_like(demand), never], 2)).clone()
    if is_open:  # its validity check times the way home all the same
        windows[:, 0, 1] = torch.inf
    return {
        "locs": fields["coordinates"],
        "demand_linehaul": demand.relu(),
        "demand_backhaul": demand.clamp(max=0).abs(),
        "vehicle_capacity": capacity,
        "capacity_original": capacity,
        "distance_limit": fields.get("distance_limit", never[:, 0])[:, None],
        "time_windows": windows,
        "service_time": fields.get("service_time", torch.zeros_like(demand)),
        "open_route": torch.full_like(capacity, is_open, dtype=torch.bool),
        "speed": torch.ones_like(capacity),
    }


# Subclasses first. Each has the fields that it needs, its depots, and whether it has one route.
_KNOWN: list[tuple[Any, ...]] = [
    (envs.CVRPTWEnv, _cvrptw, (*_LOADS, "time_windows"), (1, False)),
    (envs.CVRPEnv, _cvrp, _LOADS, (1, False)),
    (envs.MTVRPEnv, _mtvrp, _LOADS, (1, False)),
    (envs.TSPEnv, _tsp, ("coordinates",), (0, True)),
    (envs.ATSPEnv, _atsp, (), (0, True)),
    (envs.PDPEnv, _places, ("coordinates", "pairs"), (1, True)),
    (envs.OPEnv, _op, ("coordinates", "prize", "distance_limit"), (1, True)),
    (envs.PCTSPEnv, _pctsp, ("coordinates", "min_prize"), (1, True)),
]
