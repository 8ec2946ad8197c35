"""A failure in words, for a person and for the next prompt alike."""

from typing import Any

import torch

from masksynth._util.text import counted
from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.completions import plain_completion
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Tour
from masksynth.masks.judge.verdict import Witness
from masksynth.masks.judge.walks import Answerer
from masksynth.specs import Spec
from urs_core.decoding.shown import shown_arguments
from urs_core.instances.kinds import without_infinities
from urs_core.instances.plain import Route, Routes
from urs_core.tours.arguments import PER_ROW
from urs_core.tours.state import State

_NODES_IN_FULL = 12
_MATRIX_IN_FULL = 6
_LONGEST_LIST = 24
_LONGEST_VIOLATION = 300


def describe(spec: Spec, mask: Answerer, case: Case) -> str:
    """The instance, the route so far, the node, and what the checker says."""
    oracle = Oracle(spec, case.instance)
    lines = [case.remark, _instance(spec, mask, case)]
    if case.step:
        lines.append(_move(spec, mask, case, case.step))
    lines.append(_outcome(oracle, case))
    if case.better:
        better = case.instance.plain_nodes(case.better)
        lines.append(f"A solution goes on with any of {_text(better)} instead.")
    return "\n".join(filter(None, lines))


def witness(spec: Spec, case: Case) -> Witness:
    instance = without_infinities(case.instance.to_dict(0))
    tour = case.instance.plain_nodes(case.tour)
    if case.step is None:
        return Witness(instance=instance, tour=tour)
    (node,) = case.instance.plain_nodes([_node(spec, case, case.step)])
    return Witness(instance=instance, tour=tour[: case.step], node=node)


def _node(spec: Spec, case: Case, step: int) -> int:
    """The node that the mask was asked about: to end a route is to choose its own depot."""
    if case.tour[step] >= case.instance.depots:
        return case.tour[step]
    return Oracle(spec, case.instance).shape.last_route(case.tour[:step])[0]


def _instance(spec: Spec, mask: Answerer, case: Case) -> str:
    one, values = case.instance, case.instance.to_dict(0)
    count = values["depots"]
    depots = {0: "no depot", 1: "depot 0"}.get(count, f"depots 0 to {count - 1}")
    heading = f"Instance with {depots} and {counted(one.customers, 'customer')}"
    shown = one.plain_nodes(_nodes_shown(case))
    parts = []
    for name in _fields_shown(spec, mask, case):
        if one.fields[name].per_vehicle:
            parts.append(f"{name} by vehicle {_text([kind[name] for kind in values['vehicles']])}")
            continue
        value = values[name] if name in values else values["vehicles"][0][name]
        axis = one.fields[name].axis
        if axis == "node" and one.nodes > _NODES_IN_FULL:
            value = {node: value[node] for node in shown}
        elif axis == "pair" and one.nodes > _NODES_IN_FULL:
            value = [pair for pair in value if set(pair) & set(shown)]
        elif axis == "arc" and one.nodes > _MATRIX_IN_FULL:
            legs = [*zip(shown, [*shown[1:], shown[0]], strict=True)]
            value = {f"{a}->{b}": value[a][b] for a, b in legs}
        parts.append(f"{name} {_text(value)}")
    return f"{heading}: {', '.join(parts)}." if parts else f"{heading}."


def _nodes_shown(case: Case) -> list[int]:
    """The depot, the last stops of the route in question, and those whom a dead end strands."""
    tour = case.tour[: case.step + 1] if case.step else case.tour
    start = max((i for i, node in enumerate(tour[:-1]) if node < case.instance.depots), default=0)
    shown = [tour[start], *tour[start + 1 :][-_NODES_IN_FULL:]]
    if case.kind != "dead_end" or case.step:
        return shown
    one = case.instance
    left = [node for node in range(one.depots, one.nodes) if node not in tour]
    if "time_windows" in one:
        left.sort(key=one["time_windows"][0, :, 1].tolist().__getitem__)
    return shown + left[:_NODES_IN_FULL]


def _fields_shown(spec: Spec, mask: Answerer, case: Case) -> list[str]:
    """Places are left out where neither a rule nor the mask has any use for them."""
    fields, arguments = case.instance.fields, spec.problem.arguments
    places = [name for name in case.instance.tensors if name.startswith(("coord", "distance_mat"))]
    others = [name for name in case.instance.tensors if name not in places and name != "penalty"]
    units = {fields[name].unit for name in others} | {arguments[a].unit for a in mask.arguments}
    if "distance" not in units and not (spec.problem.custom and not spec.problem.attributes):
        return others
    # A look-ahead needs all distances, and points give them in fewer words.
    by_points = spec.looks_ahead and case.instance.nodes > _MATRIX_IN_FULL
    by_points = (by_points or "coordinates" in mask.arguments) and "coordinates" in places
    return ["coordinates" if by_points else "distance_matrix", *others]


def _move(spec: Spec, mask: Answerer, case: Case, step: int) -> str:
    prefix, node = case.tour[:step], _node(spec, case, step)
    names = [name for name in mask.arguments if spec.problem.arguments[name].shape == PER_ROW]
    owner, prefixes = torch.zeros(1, dtype=torch.long), torch.tensor([prefix])
    state = State.at_prefixes(spec.problem, case.instance, owner, prefixes, names)
    given = ", ".join(
        f"{name} {_text(torch.as_tensor(value).item())}"
        for name, value in shown_arguments(state, names).items()
    )
    if kept := mask.kept_after(case.instance, prefixes):
        given = f"{given}; state: {kept}".removeprefix("; ")
    verb = "blocks" if case.kind == "too_strict" else "allows"
    what = "the depot, node" if node < case.instance.depots else "customer"
    *so_far, node = case.instance.plain_nodes([*prefix, node])
    vehicle = f" in vehicle {int(state.home)}" if case.instance.kinds else ""
    return (
        f"After the route so far, {_text(so_far)}{vehicle}{f' ({given})' if given else ''}, "
        f"the mask {verb} {what} {node}."
    )


def _outcome(oracle: Oracle, case: Case) -> str:
    shape, tour = oracle.shape, case.tour
    if case.kind == "too_strict":
        if not shape.finished(tour):
            return "It should allow it: a solution that the checker passes goes on that way."
        return f"It should allow it: the checker passes {_routes(oracle, tour, case.step)}."
    leads = "That leads to" if case.step else "The mask leads to"
    if case.kind == "invalid":
        return f"{leads} {_objection(oracle, case)}"
    taken, left = map(case.instance.plain_nodes, (tour, shape.remaining(tour)))
    stuck = (
        f"{leads} a dead end: after {_text(taken)} it allows nothing, and {_text(left)} are left."
    )
    return f"{stuck} Going on gives {_objection(oracle, case)}" if case.step else stuck


def _objection(oracle: Oracle, case: Case) -> str:
    shape, tour, instance = oracle.shape, case.tour, oracle.instance(0)
    finished = plain_completion(shape, instance, tour)
    if (wrong := shape.first_malformed(tour)) and not shape.finished(tour):
        # Completing tidies empty routes away, and one of those may be the fault.
        finished = (*tour[: wrong + 1], *plain_completion(shape, instance, tour[:wrong])[wrong:])
    violation = "".join(oracle.violations(0, finished)[:1])[:_LONGEST_VIOLATION].rstrip(".")
    return f"{_routes(oracle, finished, case.step)}, of which the checker says: {violation}."


def _routes(oracle: Oracle, tour: Tour, step: int | None) -> str:
    """All the routes if they are few, else the one that holds `step`."""
    routes = oracle.shape.plain(oracle.shape.routes(tour))
    if len(tour) > _LONGEST_LIST and len(routes) > 1 and step:
        route = routes[len(oracle.shape.routes(tour[:step])) - 1]
        return f"a solution with the route {_text(route)}{_vehicles([route])}"
    return f"the solution {_text(routes)}{_vehicles(routes)}"


def _vehicles(routes: Routes) -> str:
    kinds = [Route.of(route).vehicle for route in routes]
    return "" if None in kinds else f" in the vehicles {_text(kinds)}"


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = value if len(value) <= _LONGEST_LIST else [*value[:4], "...", *value[-12:]]
        return "[" + ", ".join(map(_text, items)) + "]"
    return f"{value + 0.0:.6g}" if isinstance(value, float) else str(value)
