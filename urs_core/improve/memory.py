"""Writes a model into the kernel's memory, and sizes its arrays for the worst case."""

import math

import numpy as np

from urs_core.improve.kernel import layout
from urs_core.improve.kernel.layout import PREDECESSORS, Memory
from urs_core.improve.kernel.records import blank_array
from urs_core.improve.model import Model
from urs_core.improve.plans import label_of

SLACK = 1e-6  # or this share of a limit below 1: a fifth of what the checkers allow, at most
LOG_ROOM = 4096


def predecessors_of(model: Model, with_depot: bool) -> np.ndarray:
    """int32 [nodes, PREDECESSORS]. Where there are too few nodes, some are repeated."""
    first = 0 if with_depot else model.depots
    count = max(min(PREDECESSORS, model.nodes - first - 1), 1)
    if model.reversible and not with_depot and count <= model.near.shape[1]:
        closest = model.near
    else:
        closest = model.closest(count, first, either_way=False)
    return np.ascontiguousarray(closest[:, np.arange(PREDECESSORS) % count])


def _slack(limit: np.ndarray | float) -> np.ndarray:
    return SLACK * np.minimum(np.abs(limit), 1)


def kind_records(model: Model) -> np.ndarray:
    kinds = blank_array(len(model.kinds), layout.Kind)
    for name in (
        *("fixed_cost", "distance_cost", "opens", "loading_opens", "max_driving", "break_duration"),
        *("time_cost", "overtime_after", "overtime_cost"),
    ):
        kinds[name] = [getattr(kind, name) for kind in model.kinds]
    kinds["depot_node"] = [kind.depot for kind in model.kinds]
    kinds["depot"] = list(map(model.end_place, model.kinds))
    kinds["loading"] = [kind.loading_time for kind in model.kinds]
    kinds["trips"] = [min(kind.max_trips, model.nodes) for kind in model.kinds]
    kinds["label"] = [label_of(model, kind) for kind in range(len(kinds))]
    kinds["reload_place"] = list(map(model.reload_place, model.kinds))
    limits = ("capacity", "closes", "distance_limit", "duration_limit", "shift_limit")
    for name in (*limits, "loading_closes"):
        kinds[name] = [getattr(kind, name) for kind in model.kinds]
        kinds[name] += _slack(kinds[name])
    kinds["distance_limit"] = kinds["distance_limit"].clip(max=model.longest_day)
    kinds["driving_slack"] = _slack(kinds["max_driving"])
    kinds["least_rest"] = kinds["break_duration"] - _slack(kinds["break_duration"])
    kinds["least_rest"][kinds["max_driving"] == math.inf] = math.inf
    distance, time = np.array([kind.lead or (0, 0) for kind in model.kinds]).T
    kinds["begins"], kinds["lead_time"] = kinds["opens"], time
    kinds["opens"] += time
    kinds["fixed_cost"] += kinds["distance_cost"] * distance
    kinds["distance_limit"] -= distance
    kinds["duration_limit"] -= time
    _write_pasts(kinds, model)
    return kinds


def _write_pasts(kinds: np.ndarray, model: Model) -> None:
    first = 0
    for index, kind in enumerate(model.kinds):
        if past := kind.past:
            times = past.departures[-1], past.driven, past.trip_left, past.shift
            states = past.then != "trip", past.then in ("end", "stop")
            kinds["past"][index] = *times, first, len(past.nodes), *states
            first += len(past.nodes)


def _first_head(model: Model) -> int:
    """Each trip needs a reload, and so does the empty trip beside it."""
    return len(model.distances) + (3 * model.nodes if model.reloads else 0)


def stop_records(model: Model) -> np.ndarray:
    stops = blank_array(_first_head(model) + model.nodes + len(model.kinds) + 1, layout.StopRecord)
    stops["opens"], stops["closes"], stops["release"] = -math.inf, math.inf, -math.inf
    stops["partner"] = stops["home"] = -1
    nodes, depots = stops[: model.nodes], slice(model.depots)
    given = {"delivery": model.deliveries, "pickup": model.pickups, "service": model.service}
    given |= {"prize": model.prizes, "release": model.releases, "omission_cost": model.penalties}
    for name, values in given.items():
        if values is not None:
            nodes[name] = values
    if model.windows is not None:
        nodes["opens"], nodes["closes"] = model.windows.T
        nodes["closes"] += _slack(nodes["closes"])
    nodes["required"] = True if model.penalties is None else np.isinf(model.penalties)
    nodes["omission_cost"][nodes["required"]] = 0
    round_trips = model.distances[depots] + model.distances[:, depots].T
    nodes["depot_distance"] = round_trips.min(0)[: model.nodes]
    for pair in map(list, model.pairs):
        nodes["partner"][pair] = pair[::-1]
        nodes["required"][pair] = nodes["required"][pair].any()
        nodes["is_delivery"][pair[1]] = True
    for index, kind in enumerate(model.kinds):
        if kind.home_of:
            nodes["home"][list(kind.home_of.customers)] = index
        if past := kind.past:
            nodes["is_bound"][list(past.bound)], nodes["release"][list(past.bound)] = (
                True,
                -math.inf,
            )
            for node, departure in zip(past.nodes, past.departures, strict=True):
                if node >= model.depots:
                    nodes["is_past"][node], nodes["closes"][node] = True, math.inf
                    nodes["opens"][node] = departure - nodes["service"][node]
    if model.closings:
        nodes["closings"] = list(map(len, model.closings))
        nodes["first_closing"] = nodes["closings"].cumsum() - nodes["closings"]
    return stops


def _write_timetable(state: Memory, model: Model) -> None:
    closings = np.array([span for spans in model.closings for span in spans], float).reshape(-1, 2)
    closings[:, 0] += _slack(closings[:, 0])
    pasts = [node for kind in model.kinds if kind.past for node in kind.past.nodes]
    state.timetable.attach(closings=closings, past_nodes=np.array(pasts, np.int32))
    state.traits.replanned = bool(pasts)
    state.traits.timetabled = bool(model.closings) or any(k.has_timetable for k in model.kinds)


def write_model(state: Memory, model: Model) -> None:
    places, kinds, traits, goal = len(model.distances), model.kinds, state.traits, state.goal
    forbidden = np.zeros((len(kinds), places), bool)
    for row, kind in zip(forbidden, kinds, strict=True):
        if kind.may_serve is not None:
            row[list(set(model.customers) - kind.may_serve)] = True
    for index, kind in enumerate(kinds):
        if kind.past:
            forbidden[:, list(kind.past.bound)] = np.arange(len(kinds))[:, None] != index
    _write_timetable(state, model)
    times = model.distances if model.times is None else model.times
    state.attach(distances=model.distances, times=times, forbidden=forbidden)
    state.near.attach(customers=model.near)
    state.nodes, state.depots, state.first_head = places, model.depots, _first_head(model)
    state.near.count, state.kind_count = model.near.shape[1], len(kinds)
    state.scan.across, state.scan.down = (places, 1) if model.symmetric else (1, places)
    goal.min_prize = float(model.min_prize - _slack(model.min_prize))
    traits.restricted, traits.reversible = bool(forbidden.any()), model.reversible
    listed = [kind for kind in kinds if not kind.home_of]
    traits.mixed_fleet = len({kind.depot for kind in listed}) < len(listed)
    traits.windows = model.windows is not None
    limits = (min(kind.duration_limit, kind.closes, kind.shift_limit) for kind in kinds)
    traits.timed = traits.windows or traits.timetabled or min(limits) < math.inf
    shifts = any(kind.shift_limit < math.inf or kind.loading_time for kind in kinds)
    traits.scheduled = shifts or traits.timetabled or model.releases is not None
    traits.limited_length = min(model.longest_day, *(k.distance_limit for k in kinds)) < math.inf
    traits.reloading = model.reloads
    traits.ordered_loads = model.reloads or model.pickups is not None
    traits.deliveries_first, traits.paired = model.deliveries_first, bool(model.pairs)
    traits.optional = model.has_optional_customers
    goal.prize_first, goal.fewest_routes = model.prize_first, model.fewest_routes
    goal.may_drop, goal.move_cost = model.may_drop, model.move_cost


def allocate(state: Memory, model: Model) -> None:
    nodes = model.nodes
    routes = nodes + len(model.kinds) + 1
    links = _first_head(model) + routes
    state.attach(
        links=blank_array(links, layout.Link),
        summaries=blank_array(links, layout.LinkSummary),
        routes=blank_array(routes, layout.RouteRecord),
    )
    state.undo.attach(
        links=blank_array(links, layout.Link),
        routes=blank_array(routes, layout.RouteRecord),
        touched_links=blank_array(links, int),
        touched_routes=blank_array(routes, int),
    )
    state.pool.attach(jobs=blank_array(nodes, int))
    state.scratch.attach(
        keys=blank_array(nodes, float),
        sequence=blank_array(links, int),
        detours=blank_array(links, float),
        least_detours=blank_array(links, float),
    )
    state.tour.log_room = LOG_ROOM
    state.tour.attach(
        order=blank_array(nodes, int),
        position=blank_array(nodes, int),
        queue=blank_array(nodes, int),
        queued=blank_array(nodes, bool),
        reversal_log=blank_array(2 * LOG_ROOM, int),
    )
