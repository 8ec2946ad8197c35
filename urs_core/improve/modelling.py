"""From a problem's instance to the search's model."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from urs_core.improve.model import Home, Lead, Model, VehicleKind
from urs_core.instances.matrices import array_of
from urs_core.instances.plain import NO_ROAD, TIMETABLE_KEYS, Instance, Route, Routes, listed_kinds
from urs_core.problem.problem import Problem

# Any other constraint reaches the search through its checker.
MODELLED_CONSTRAINTS = frozenset(
    {
        *("visits", "fleet", "one_route", "no_depot", "multi_depot", "open_routes"),
        *("asymmetric", "durations", "second_cost", "distance_limit", "duration_limit"),
        *("capacity", "backhauls", "backhaul_priority", "pairs", "paired_load", "time_windows"),
        *("orienteering", "prize_collecting", "stochastic_prizes"),
    }
)


def model_of(problem: Problem, instance: Instance, costs: np.ndarray | None = None) -> Model:
    """The part of a problem that `MODELLED_CONSTRAINTS` and the planning keys describe.

    `costs` [nodes, nodes] takes the place of the distances.
    """
    depots, planning = max(instance["depots"], 1), problem.planning(instance)
    kinds = _kinds(problem, instance)
    reload_places = depots if problem.open_routes and any(k.max_trips > 1 for k in kinds) else 0
    ends = _ends(kinds, problem.without_attributes(instance).get("past"))

    lengths = instance["distance_matrix"] if costs is None else costs
    no_road = _missing_roads(instance)
    longest_day = _longest_day(lengths, no_road)

    def matrix(values: object, without_road: float) -> np.ndarray:
        travelled = np.ascontiguousarray(array_of(values))  # a copy would double a day's memory
        if no_road is not None or problem.open_routes or travelled.diagonal().any():
            travelled = travelled.copy()
            if no_road is not None:
                travelled[no_road] = without_road
            np.fill_diagonal(travelled, 0)
        if reload_places or ends:
            places = [*range(len(travelled)), *range(reload_places)]
            rows = places + [depot for depot, _ in ends]
            travelled = travelled[np.ix_(rows, places + [end or 0 for _, end in ends])]
            travelled[:, [at for at, (_, end) in enumerate(ends, len(places)) if end is None]] = 0
            np.fill_diagonal(travelled, 0)
        if problem.open_routes:
            travelled[:, :depots] = 0
        return travelled

    def column(key: str, wanted: bool) -> np.ndarray | None:
        return np.array(instance[key], np.float64) if wanted and key in instance else None

    demand = column("demand", any(map(problem.has, ("capacity", "backhauls", "paired_load"))))
    deliveries, pickups = demand, None
    if demand is not None and problem.has("paired_load"):
        deliveries, pickups = None, -demand
    elif demand is not None and problem.has("backhauls"):
        deliveries, pickups = demand.clip(min=0), (-demand).clip(min=0)
    prizes = column(problem.counted_prize, problem.has("prize_collecting"))
    penalties = column("prize" if problem.maximises else "penalty", problem.optional_customers)
    if "penalty" in planning:
        penalties = np.array([math.inf if each is None else each for each in planning["penalty"]])
    own_service = any(attribute.name == "service_time" for attribute in problem.attributes)
    times = None
    if not problem.time_is_distance:
        durations = instance[problem.time_matrix]
        times = matrix(durations, _longest_day(durations, no_road))
    return Model(
        matrix(lengths, 2 * longest_day),
        depots,
        kinds,
        1 if problem.one_route else instance.get("max_vehicles", math.inf),
        one_route=problem.one_route,
        times=times,
        deliveries=deliveries,
        pickups=pickups,
        deliveries_first=problem.has("backhaul_priority"),
        pairs=tuple(map(tuple, instance["pairs"])) if problem.paired else (),
        windows=column("time_windows", problem.has_windows),
        service=column("service_time", not own_service),
        closings=planning.get("closed_between", ()),
        places=frozenset(planning.get("places", ())),
        releases=column("release_time", "release_time" in planning),
        penalties=penalties,
        prizes=prizes,
        min_prize=0.0 if prizes is None else min(instance["min_prize"], prizes[depots:].sum()),
        prize_first=problem.maximises,
        fewest_routes=bool(planning.get("minimise_vehicles")),
        reload_places=reload_places,
        ends=ends,
        named_kinds=bool(listed_kinds(instance)),
        longest_day=longest_day,
    )


def _ends(
    kinds: tuple[VehicleKind, ...], past: Instance | None
) -> tuple[tuple[int, int | None], ...]:
    ends: list[tuple[int, int | None]] = [
        (k.depot, k.end_place) for k in kinds if k.end_place is not None
    ]
    records = past["days"].values() if past else ()
    ends += [(record["nodes"][0], None) for record in records if record["then"] == "stop"]
    return tuple(dict.fromkeys(ends))


def _missing_roads(instance: Instance) -> np.ndarray | None:
    """bool [nodes, nodes], or None if every leg has a road."""
    if instance.get("missing_roads") is not True:
        return None
    return array_of(instance["distance_matrix"]) >= NO_ROAD


def _longest_day(legs: object, no_road: np.ndarray | None) -> float:
    """What no day on roads exceeds, so that a leg without one can break a limit.

    Being dear is not enough: serving everyone counts before the cost, and driving may be free.
    """
    if no_road is None:
        return math.inf
    return 2 * len(no_road) * (float(array_of(legs).max(where=~no_road, initial=0)) or 1.0)


def with_homes(model: Model, earlier: Routes, move_cost: float) -> Model:
    """The model in which each earlier route is a kind of its own, with one vehicle.

    A route for which its kind has no vehicle left is nobody's home.
    """
    homes: list[VehicleKind] = []
    used: Counter[int] = Counter()
    for route in map(Route.of, earlier):
        index = route.vehicle or 0 if model.named_kinds else route[0]
        kind, customers = model.kinds[index], frozenset(route[1:]) - set(range(model.depots))
        if customers and used[index] < kind.count:
            used[index] += 1
            homes.append(replace(kind, count=1, home_of=Home(index, route.unit, customers)))
    rest = (replace(kind, count=kind.count - used[k]) for k, kind in enumerate(model.kinds))
    return replace(model, kinds=(*rest, *homes), move_cost=move_cost)


def _trips(problem: Problem, instance: Instance, allowed: int) -> int:
    """With pairs a vehicle leaves empty, so little can call for another trip."""
    has_cause = "release_time" in problem.planning(instance) or instance.get("missing_roads")
    return (
        1 if problem.paired and not (problem.custom or has_cause or "past" in instance) else allowed
    )


def _kinds(problem: Problem, instance: Instance) -> tuple[VehicleKind, ...]:
    distance, duration = (
        instance[name] if problem.has(name) else math.inf
        for name in ("distance_limit", "duration_limit")
    )
    customers = len(instance["distance_matrix"]) - instance["depots"]
    windows = instance["time_windows"] if problem.has_windows else None

    def lead(kind: Instance) -> Lead | None:
        if "start_place" not in kind:
            return None
        keys = "distance_matrix", problem.time_matrix
        return Lead(*(float(instance[key][kind["start_place"]][kind["depot"]]) for key in keys))

    def loading_hours(kind: Instance) -> tuple[float, float]:
        opens, closes = windows[kind["depot"]] if windows else (-math.inf, math.inf)
        return opens, closes if "end_place" in kind and not problem.open_routes else math.inf

    return tuple(
        VehicleKind(
            kind["depot"],
            kind["count"],
            kind["capacity"],
            fixed_cost=kind["fixed_cost"],
            distance_cost=kind["distance_cost"],
            opens=kind["working_hours"][0],
            closes=kind["working_hours"][1],
            distance_limit=min(distance, kind["distance_limit"]),
            duration_limit=duration,
            shift_limit=kind["shift_limit"],
            may_serve=frozenset(kind["may_serve"]) if len(kind["may_serve"]) < customers else None,
            max_trips=_trips(problem, instance, kind["max_trips"]),
            loading_time=kind["loading_time"],
            lead=lead(kind),
            loading_opens=loading_hours(kind)[0],
            loading_closes=loading_hours(kind)[1],
            **{key: kind[key] for key in TIMETABLE_KEYS if key in kind and key != "start_place"},
        )
        for kind in problem.vehicles(instance)
    )
