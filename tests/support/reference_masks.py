"""An exact mask for any built-in problem, as a fixture."""

from urs_core.decoding.stepper import LocalStepper

EPS = 1e-6


def _forbidden(problem, a):
    has = problem.has
    yield a["visited"]
    if has("fleet"):
        yield a["is_depot"] & a["at_depot"]
    elif problem.depots and not problem.optional_customers:
        yield a["is_depot"]
    if has("capacity") or has("backhauls"):
        yield a["demands"] > a["current_capacity"] + EPS
    if has("backhauls"):
        yield -a["demands"] > a["pickup_room"] + EPS
    if has("backhaul_priority"):
        yield (a["demands"] > 0) & a["has_picked_up"]
    if has("pairs"):
        yield a["is_delivery"] & ~a["goods_aboard"]
    if has("paired_load"):
        yield a["is_depot"] & (a["pairs_aboard"] > 0)
        yield -a["demands"] > a["current_capacity"] + EPS
    if has("distance_limit"):
        way = a["distance_from_current"] + a.get("distance_home", 0)
        yield way > a["distance_limit"] - a["route_length"] + EPS
    if has("time_windows"):
        arrival = a["current_time"] + a["distance_from_current"]
        yield (arrival > a["window_close"] + EPS) & ~a["is_depot"]
        if not has("open_routes"):
            home = arrival.maximum(a["window_open"]) + a["service_time"] + a["distance_home"]
            yield home > a["horizon"] + EPS
    if has("prize_collecting"):
        yield a["is_depot"] & (a["collected_prize"] < a["min_prize"] - EPS)


def reference_mask(problem):
    def mask(**arguments):
        forbidden, *others = _forbidden(problem, arguments)
        for other in others:
            forbidden = forbidden | other
        return ~forbidden

    return LocalStepper(mask, list(problem.listed_arguments), pure=True, capturable=True)
