"""A day that has begun: what each vehicle has done stays, and its goods stay aboard."""

import math
from collections.abc import Container
from dataclasses import replace
from itertools import pairwise

from urs_core.improve.model import Day, Home, Model, Past, Plan, VehicleKind
from urs_core.instances.plain import Instance


def with_past(model: Model, past: Instance) -> Model:
    """A model from `with_homes`, under an instance's `past`, whose times must be exact."""
    kinds = [
        replace(kind, loading_opens=max(kind.loading_opens, past["now"])) for kind in model.kinds
    ]
    for index, kind in enumerate(kinds):
        firsts = past["days"].keys() & kind.home_of.customers if kind.home_of else ()
        if firsts:
            kinds[index] = _begun(model, kind, past["days"][min(firsts)])
        else:
            kinds[index] = replace(kind, opens=max(kind.opens, past["now"]))
    on_the_road = {(record["vehicle"], record["unit"]) for record in past["days"].values()}
    for index, unit in sorted(set(past["out_of_service"]) - on_the_road):
        kinds[index] = replace(kinds[index], count=max(kinds[index].count - 1, 0))
        kinds.append(replace(kinds[index], count=0, home_of=Home(index, unit, frozenset())))
    bound = {node for kind in kinds if kind.past for node in kind.past.bound}
    penalties = None if model.penalties is None else model.penalties.copy()
    if penalties is not None:
        penalties[list(bound)] = math.inf
    unservable = model.unservable - bound
    return replace(model, kinds=tuple(kinds), penalties=penalties, unservable=unservable)


def keeping_past(model: Model, plan: Plan, customers: Container[int]) -> Plan:
    """The plan with each begun day among these customers first, made anew if it has lost a stop."""
    pasts = {index: kind.past for index, kind in enumerate(model.kinds) if kind.past}
    if not pasts:
        return plan
    begun, taken = [], set[int]()
    for index, past in pasts.items():
        if past.nodes[1] in customers:
            whole = (day for day in plan if day.kind == index and past.is_kept_by(day.nodes))
            begun.append(next(whole, Day(index, [*past.nodes, *past.aboard])))
            taken.update(node for node in begun[-1].nodes if node >= model.depots)
    others = (Day(k, [n for n in nodes if n not in taken]) for k, nodes in plan if k not in pasts)
    return begun + [day for day in others if max(day.nodes) >= model.depots]


def _begun(model: Model, kind: VehicleKind, record: Instance) -> VehicleKind:
    nodes, times, then = record["nodes"], record["times"], record["then"]
    own = times[3:] if kind.lead else times
    arrivals, starts, departures = (own[part::3] for part in range(3))
    travel = model.distances if model.times is None else model.times
    reload_place = model.reload_place(kind)
    legs = [travel[a, reload_place if b == nodes[0] else b] for a, b in pairwise(nodes)]
    driven = 0.0
    for place, leg in enumerate([kind.lead.time if kind.lead else 0.0, *legs]):
        driven += leg
        if driven > kind.max_driving + 1e-6:
            driven -= (math.ceil((driven - 1e-6) / kind.max_driving) - 1) * kind.max_driving
        if starts[place] - arrivals[place] >= kind.break_duration - 1e-6:
            driven = 0.0
    last_trip = max(place for place, node in enumerate(nodes) if node == nodes[0])
    return replace(
        kind,
        opens=times[0],
        loading_opens=max(kind.loading_opens, times[-1]),
        past=Past(
            tuple(nodes),
            tuple(departures[: len(nodes)]),
            tuple(record["aboard"]),
            then,
            driven,
            departures[last_trip],
            times[-1] - times[0],
        ),
    )
