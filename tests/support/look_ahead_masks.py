"""Reference masks for the specs that need a state or a look-ahead, and weaker ones beside them."""

NEXT_WINDOW_ONLY = """
def mask_illegal_nodes(visited, is_depot, arrival_time, window_close, departure_time,
                       distance_home, horizon):
    late = (arrival_time > window_close) | (departure_time + distance_home > horizon)
    return ~(visited | is_depot | late)
"""

ONE_STEP = """
import torch

def mask_illegal_nodes(visited, is_depot, arrival_time, window_close, departure_time,
                       distance_home, horizon, duration_matrix):
    waiting = ~(visited | is_depot)
    late = (arrival_time > window_close) | (departure_time + distance_home > horizon)
    others = waiting[:, None, :] & ~torch.eye(visited.shape[1], dtype=torch.bool)
    missed = departure_time[:, :, None] + duration_matrix > window_close[:, None, :] + 1e-6
    return waiting & ~late & ~(missed & others).any(2)
"""

MOST_URGENT = """
import itertools
import torch

def mask_illegal_nodes(visited, is_depot, arrival_time, window_open, window_close, service_time,
                       departure_time, distance_home, horizon, duration_matrix):
    batch, nodes = visited.shape
    waiting = ~(visited | is_depot)
    deadline = torch.minimum(window_close, horizon - distance_home - service_time) + 1e-6
    on_time = waiting & (torch.maximum(arrival_time, window_open) <= deadline)
    k = min(4, nodes)
    urgent = deadline.masked_fill(~waiting, torch.inf).topk(k, 1, largest=False).indices
    own = torch.arange(nodes)[None, :, None]
    orders = urgent[:, torch.tensor(list(itertools.permutations(range(k))))]
    rows = torch.arange(batch)[:, None, None]
    time = departure_time[:, :, None].expand(-1, -1, orders.shape[1])
    here, fine = own.expand_as(time), torch.ones_like(time, dtype=torch.bool)
    for place in range(k):
        to = orders[:, None, :, place]
        counts = waiting[rows, to] & (to != own)
        start = torch.maximum(time + duration_matrix[rows, here, to], window_open[rows, to])
        fine = fine & (~counts | (start <= deadline[rows, to]))
        time = torch.where(counts, start + service_time[rows, to], time)
        here = torch.where(counts, to, here)
    return on_time & fine.any(2)
"""

DRAFTS = """
import torch

def mask_illegal_nodes(visited, demand, draft):
    left = demand * ~visited
    load = left.sum(1, keepdim=True)
    order = draft.argsort(1, descending=True)  # the deepest first is the best order
    amounts = left.gather(1, order)
    spare = draft.gather(1, order) - (load - amounts.cumsum(1) + amounts)
    spare = spare.masked_fill(visited.gather(1, order), torch.inf)
    # Taking a port first lightens the ship for the deeper ones, and changes nothing for the others.
    return ~visited & (load <= draft) & (spare.amin(1, keepdim=True) >= 0)
"""

BREAKS = """
import torch

def initial_state(current_time):
    return {"clock": current_time, "rested": torch.zeros_like(current_time, dtype=torch.bool)}

def update_state(state, at_depot, current_node, last_leg, current_time, window_open, service_time,
                 break_after, break_time):
    start = torch.maximum(state["clock"] + last_leg, window_open.gather(1, current_node))
    end = start + service_time.gather(1, current_node)
    pauses = ~state["rested"] & (end >= break_after)
    return {
        "clock": torch.where(at_depot, current_time, end + pauses * break_time),
        "rested": (state["rested"] | pauses) & ~at_depot,
    }

def mask_illegal_nodes(state, visited, is_depot, at_depot, demands, current_capacity, window_open,
                       window_close, service_time, distance_from_current, distance_home, horizon,
                       break_after, break_time):
    arrival = state["clock"] + distance_from_current
    end = torch.maximum(arrival, window_open) + service_time
    end = end + (~state["rested"] & (end >= break_after)) * break_time
    fits = (arrival <= window_close + 1e-6) & (end + distance_home <= horizon + 1e-6)
    return torch.where(is_depot, ~at_depot, ~visited & fits & (demands <= current_capacity))
"""

RIDES = """
import itertools
import torch

def initial_state(demands):
    return {"ridden": torch.zeros_like(demands)}  # at each delivery whose goods are aboard

def update_state(state, last_leg, current_node, partner, goods_aboard):
    ridden = (state["ridden"] + last_leg).scatter(1, partner.gather(1, current_node), 0.0)
    return {"ridden": ridden * goods_aboard}

def mask_illegal_nodes(state, visited, is_depot, at_depot, is_pickup, partner, goods_aboard,
                       demands, current_capacity, distance_from_current, distance_matrix, max_ride):
    batch, nodes = visited.shape
    k = min(3, nodes)  # no further pickup is allowed with this many aboard
    aboard = goods_aboard.sum(1, keepdim=True)
    owed = goods_aboard.double().topk(k, 1).indices[:, None, :].expand(-1, nodes, -1)
    rows, own = torch.arange(batch)[:, None, None], torch.arange(nodes)[None, :, None]
    left = max_ride[:, :, None] - state["ridden"][rows, owed] - distance_from_current[:, :, None]
    counts = goods_aboard[rows, owed] & (owed != own)
    new = is_pickup[:, :, None] & ~counts & ((~counts).cumsum(2) == 1)
    owed = torch.where(new, partner[:, :, None], owed)
    left, counts = torch.where(new, max_ride[:, :, None], left), counts | new
    possible = torch.zeros_like(visited)
    for order in itertools.permutations(range(k)):
        here, driven, fine = own.expand(batch, -1, -1), 0.0, True
        for place in order:
            to, on = owed[:, :, place : place + 1], counts[:, :, place : place + 1]
            driven = driven + distance_matrix[rows, here, to] * on
            fine = (~on | (driven <= left[:, :, place : place + 1] + 1e-6)) & fine
            here = torch.where(on, to, here)
        possible = possible | fine[:, :, 0]
    delivers = goods_aboard & (state["ridden"] + distance_from_current <= max_ride + 1e-6)
    picks_up = is_pickup & ~visited & (-demands <= current_capacity) & (aboard < k)
    return torch.where(is_depot, ~at_depot & (aboard == 0), (delivers | picks_up) & possible)
"""

MIN_STOPS = """
import torch

def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity, route_stops,
                       min_stops, capacity):
    waiting = ~(visited | is_depot)
    left = waiting.sum(1, keepdim=True)
    sums = demands.masked_fill(~waiting, torch.inf).sort(1).values.cumsum(1)
    total = (demands * waiting).sum(1, keepdim=True)

    def lightest(count):
        index = (count.long() - 1).clamp(0, sums.shape[1] - 1)
        return torch.where(count > 0, sums.gather(1, index), 0.0)

    short = (min_stops - route_stops - 1).clamp(min=0)  # stops still needed after the next
    needed = torch.maximum(lightest(short) + demands, lightest(short + 1))
    further_routes = ((left - 1 - short) / min_stops).floor()
    room = current_capacity + further_routes * capacity
    goes_on = waiting & (needed <= current_capacity) & (further_routes >= 0) & (total <= room)
    ends = (route_stops >= min_stops) & (total <= (left / min_stops).floor() * capacity)
    return torch.where(is_depot, ends & (left >= min_stops), goes_on)
"""

REFERENCES = {
    "tsptw_hard": MOST_URGENT,
    "tspdl": DRAFTS,
    "pdcvrp_ride_time": RIDES,
    "cvrptw_breaks": BREAKS,
    "cvrp_min_stops": MIN_STOPS,
}
