"""Between the search's plans and the routes that checkers and users see."""

from collections import Counter
from itertools import count

from urs_core.improve.model import Day, Model, Plan
from urs_core.instances.plain import Route, Routes, trips_of


def plan_of(model: Model, routes: Routes) -> Plan:
    """Well-formed routes as a plan. One without a vehicle gets its depot's first kind."""
    plan = []
    for route in map(Route.of, routes):
        start = route.index(0) if model.one_route and 0 in route else 0  # a tour begins anywhere
        nodes, kind = [*route[start:], *route[:start]], route.vehicle
        if kind is None or not model.named_kinds:
            kind = next((k for k, each in enumerate(model.kinds) if each.depot == nodes[0]), None)
        if kind is not None and len(nodes) > 1:
            plan.append(Day(kind, nodes))
    return _at_home(model, plan)


def routes_of(model: Model, plan: Plan) -> Routes:
    """One route per vehicle, by kind and unit. An earlier plan's keep their units, or order."""
    if any(kind.home_of for kind in model.kinds):
        plan = plan if model.move_cost else _at_home(model, plan)
        plan = sorted(plan, key=lambda day: day.kind if model.kinds[day.kind].home_of else 2**31)
    routes = list(map(Route.of, _numbered(model, plan)))
    routes.sort(key=lambda route: (route.vehicle or 0, route.unit or 0))
    return [*routes]


def checked_trips(model: Model, plan: Plan) -> Routes:
    """What a user's checker is given: one route per trip."""
    days = _numbered(model, plan)
    return list(trips_of(days)) if model.reloads else days


def label_of(model: Model, kind: int) -> int:
    """The listed kind that a kind of the model stands for."""
    home = model.kinds[kind].home_of
    return home.kind if home else kind


def moves_in(model: Model, plan: Plan) -> int:
    """How many customers are on another vehicle than in the earlier plan."""
    served = {node for day in plan for node in day.nodes}
    homes = [kind.home_of for kind in model.kinds]
    stayed = sum(len(h.customers.intersection(day.nodes)) for day in plan if (h := homes[day.kind]))
    return sum(len(home.customers & served) for home in homes if home) - stayed


def _numbered(model: Model, plan: Plan) -> Routes:
    if not model.named_kinds:
        return [Route(day.nodes) for day in plan]
    homes = [model.kinds[day.kind].home_of for day in plan]
    unavailable = [kind.home_of for kind in model.kinds if not kind.count]
    taken = {(home.kind, home.unit) for home in homes + unavailable if home}
    routes: Routes = []
    for day, home in zip(plan, homes, strict=True):
        kind, unit = (home.kind, home.unit) if home else (day.kind, None)
        if unit is None:
            unit = next(unit for unit in count() if (kind, unit) not in taken)
            taken.add((kind, unit))
        routes.append(Route(day.nodes, kind, unit))
    return routes


def _at_home(model: Model, plan: Plan) -> Plan:
    """The plan with each route on the earlier vehicle of its kind that shares most customers."""
    homes = {index: kind.home_of for index, kind in enumerate(model.kinds) if kind.home_of}
    if not homes:
        return plan
    labels = [label_of(model, day.kind) for day in plan]
    home_of = {node: index for index, home in homes.items() for node in home.customers}
    shared = Counter(
        (r, home_of[n]) for r, day in enumerate(plan) for n in day.nodes if n in home_of
    )
    begun = {kind.past.nodes[1]: index for index, kind in enumerate(model.kinds) if kind.past}
    kinds = {r: begun[day.nodes[1]] for r, day in enumerate(plan) if day.nodes[1] in begun}
    free = {index for index in homes if model.kinds[index].count} - {*begun.values()}
    for (route, index), _ in shared.most_common():
        if route not in kinds and index in free and homes[index].kind == labels[route]:
            kinds[route] = index
            free.remove(index)
    spare = [kind.count for kind in model.kinds]
    for route, label in enumerate(labels):
        if route not in kinds:
            unused = [index for index in sorted(free) if homes[index].kind == label]
            kinds[route] = unused[0] if unused and spare[label] < 1 else label
            spare[kinds[route]] -= 1
            free.discard(kinds[route])
    return [Day(kinds[route], day.nodes) for route, day in enumerate(plan)]
