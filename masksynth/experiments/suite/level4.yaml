# Level 4: the mask must reason about the customers left. families.py explains the keys.
# Each generator builds its instance around a solution, so every draw has one.

# The first three have 8 to 12 kinds of customer: too many to tabulate the counts that are left, and
# too many solutions to list. They give only numbers for which the reference is far inside the
# bound, and simpler look-aheads are outside it. Calibrate any that you add.
fixed_fleet:
  bases: [cvrp, ocvrp, acvrp]
  max_random_dead_end_rate: 0.04
  twists:
    truck:
      - {room: 44, sizes: [13, 14, 15, 17, 18, 19, 20, 22, 23, 25]}
      - {room: 48, sizes: [8, 12, 14, 16, 19, 20, 23, 24, 26, 27]}
      - {room: 48, sizes: [9, 11, 13, 16, 18, 21, 23, 24, 25, 27]}
      - {room: 48, sizes: [10, 11, 13, 14, 19, 20, 21, 22, 23, 27]}
      - {room: 48, sizes: [10, 13, 16, 20, 21, 22, 23, 25, 26, 27]}
      - {room: 48, sizes: [11, 13, 14, 15, 18, 19, 21, 24, 25, 26]}
  attributes:
    places:
      names: [pallets, floor_places, cages, deck_slots]
      meaning: The places on a truck that the customer's order takes.
      per: customer
      unit: count
    fleet:
      names: [fleet_size, trucks, route_budget, drivers]
      meaning: The most routes that a solution may have.
      per: instance
      unit: count
  wording: >
    <The fleet is in fact limited|Vehicles are limited after all>: the number of routes in a
    solution may not exceed {{ fleet }}.
    Each truck has {{ truck.room }} places, and each order takes as many as its {{ places }}, which
    is {{ truck.sizes[:-1] | join(", ") }} or {{ truck.sizes[-1] }}.
    <A route's orders must fit its truck together|The orders of one route may not take more places
    than that truck has>.
    <Orders are light, so the capacity for demands never binds|The capacity for demands is always
    enough for all of them together>.
  check_route: |
    if sum(instance["{{ places }}"][stop] for stop in stops) > {{ truck.room }}:
        violations.append(f"the orders of route {route} take more than {{ truck.room }} places")
  check_solution: |
    used = sum(len(route) > 1 for route in routes)
    if used > instance["{{ fleet }}"]:
        violations.append(f"there are {used} routes, which is more than the fleet has")
  generator: |
    """Orders from hidden trucks that are all but full, and as many trucks."""

    from itertools import combinations_with_replacement

    import numpy as np

    SIZES, ROOM = {{ truck.sizes }}, {{ truck.room }}
    FULL = [
        load
        for orders in range(ROOM // min(SIZES) + 1)
        for load in combinations_with_replacement(SIZES, orders)
        if ROOM - 2 <= sum(load) <= ROOM
    ]


    def generate(n, rng):
        waiting, places, routes = rng.permutation(n) + 1, np.zeros(n + 1, dtype=int), []
        while len(waiting):
            load = rng.permutation(FULL[rng.integers(len(FULL))])[: len(waiting)]
            stops, waiting = waiting[: len(load)], waiting[len(load) :]
            places[stops] = load
            routes.append([0, *stops])
        return {"{{ places }}": places, "{{ fleet }}": len(routes), "capacity": 10 * n, "routes": routes}

rebalancing:
  bases: [tsp, atsp]
  max_random_dead_end_rate: 0.04
  twists:
    van:
      - {room: 22, changes: [5, 6, 13, 16, 17, 18, -5, -9, -11, -12, -13, -14]}
      - {room: 22, changes: [5, 9, 11, 12, 13, 14, -5, -6, -13, -16, -17, -18]}
      - {room: 22, changes: [5, 6, 8, 16, 18, 19, -5, -10, -13, -14, -15, -19]}
      - {room: 22, changes: [5, 10, 13, 14, 15, 19, -5, -6, -8, -16, -18, -19]}
      - {room: 26, changes: [9, 12, 14, 16, 17, 20, -12, -14, -20, -21, -22, -23]}
      - {room: 26, changes: [12, 14, 20, 21, 22, 23, -9, -12, -14, -16, -17, -20]}
  attributes:
    surplus:
      names: [surplus, imbalance, stock_change, net_pickup]
      meaning: How many items the van takes on at the station, or leaves there if negative.
      per: customer
      unit: count
    initial:
      names: [initial_stock, starts_with, opening_load, first_count]
      meaning: How many items the van has when it leaves node 0.
      per: instance
      unit: count
  wording: >
    A van moves <bicycles|scooters|roll cages> between stations, which are all nodes but node 0.
    It starts at node 0 with {{ initial }} of them aboard.
    At each station the number aboard changes by the station's whole {{ surplus }}, which is
    {{ van.changes[:-1] | join(", ") }} or {{ van.changes[-1] }}.
    After every station the van <must have|has to hold> at least 0 and at most {{ van.room }}.
    <It may end the tour with any number in that range|Nothing more is asked of the number with which
    it ends>.
  check_route: |
    aboard = instance["{{ initial }}"]
    for station in stops:
        aboard += instance["{{ surplus }}"][station]
        if not 0 <= aboard <= {{ van.room }}:
            violations.append(f"the van leaves station {station} with {aboard:g} aboard")
            break
  generator: |
    """Surpluses along a hidden tour on which the van is never too full or too empty."""

    import numpy as np

    CHANGES, ROOM = np.array({{ van.changes }}), {{ van.room }}


    def generate(n, rng):
        weights = rng.dirichlet([4] * len(CHANGES)) * CHANGES**2  # large ones seldom fit
        order, initial = rng.permutation(n - 1) + 1, int(rng.integers(ROOM + 1))
        aboard, surplus = initial, np.zeros(n, dtype=int)
        for station in order:
            bounds = np.cumsum(weights * (CHANGES >= -aboard) * (CHANGES <= ROOM - aboard))
            surplus[station] = CHANGES[np.searchsorted(bounds, rng.random() * bounds[-1], "right")]
            aboard += surplus[station]
        return {"{{ surplus }}": surplus, "{{ initial }}": initial, "routes": [[0, *order]]}

crew_strain:
  bases: [tsp, atsp]
  max_random_dead_end_rate: 0.04
  twists:
    limits:  # the most jobs with each strain, and among how many
      - [[1, 2], [3, 5], [1, 3]]
      - [[2, 3], [1, 2], [1, 3]]
      - [[1, 3], [1, 3], [1, 2]]
      - [[2, 4], [2, 3], [2, 3]]
  attributes:
    lifting:
      names: [heavy_lift, bulky_goods, two_person_lift, manual_handling]
      meaning: 1 if the customer's job means heavy lifting, else 0. It is 0 at node 0.
      per: customer
    stairs:
      names: [stairs, upper_floor, no_elevator, walk_up]
      meaning: 1 if the customer's job means climbing stairs, else 0. It is 0 at node 0.
      per: customer
    assembly:
      names: [assembly, installation, needs_mounting, set_up_on_site]
      meaning: 1 if the customer's job means assembling the goods, else 0. It is 0 at node 0.
      per: customer
  wording: >
    A <delivery crew|removal team> starts at node 0, and does a job at each other node.
    A job may strain it in any of three ways, also in several or in none.
    <An agreement spreads the strain|Safety rules limit each of them>.
    {% for name in [lifting, stairs, assembly] %}
    Of any {{ limits[loop.index0][1] }} or fewer consecutive jobs, at most
    {{ limits[loop.index0][0] }} may have {{ name }} 1.
    {% endfor %}
    Node 0 is no job, and the limits do not wrap around from the last jobs to the first.
  check_route: |
    {% for name in [lifting, stairs, assembly] %}
    {% set most, span = limits[loop.index0] %}
    for first in range(len(stops)):
        if sum(instance["{{ name }}"][stop] for stop in stops[first : first + {{ span }}]) > {{ most }}:
            violations.append(f"over {{ most }} of the jobs {stops[first : first + {{ span }}]} have {{ name }} 1")
    {% endfor %}
  generator: |
    """Strains along a hidden tour, each of them almost as often as its limit allows."""

    import numpy as np

    LIMITS = {{ limits }}
    KINDS = np.arange(8)[:, None] >> np.arange(3) & 1  # the strains that a job may have


    def generate(n, rng):
        weights, jobs = rng.dirichlet([4] * 8) * 6 ** KINDS.sum(1), np.zeros((n, 3), dtype=int)
        for place in range(1, n):
            room = [
                most - jobs[max(place - span + 1, 0) : place, strain].sum()
                for strain, (most, span) in enumerate(LIMITS)
            ]
            bounds = np.cumsum(weights * (KINDS <= room).all(1))
            jobs[place] = KINDS[np.searchsorted(bounds, rng.random() * bounds[-1], "right")]
        tour = np.concatenate([[0], rng.permutation(n - 1) + 1])
        first, second, third = jobs[tour.argsort()].T
        return {"{{ lifting }}": first, "{{ stairs }}": second, "{{ assembly }}": third, "routes": [tour]}

# The next three are NP-hard, and their instances have few solutions, so a wrong early move shows
# only much later. The generators' densities are calibrated: see docs/concepts/suite.md.
full_loads:
  bases: [cvrp, ocvrp, acvrp]
  max_random_dead_end_rate: 0.1
  twists: {most: [2400, 3000, 3500, 4200, 5000], short: [1, 2, 3, 4]}
  attributes:
    mass:
      names: [kilograms, gross_kg, net_weight, lot_weight]
      meaning: The weight of the customer's order in kilograms, a whole number.
      per: customer
      unit: count
  wording: >
    <Trucks only leave with a full load|The haulier accepts full loads only>: the {{ mass }} of a
    route's customers must add up to at least {{ most - short }} and at most {{ most }}.
    <A route may have at most three customers|No route may serve more than three customers>.
    <The capacity for demands never binds|The capacity for demands is always enough for all of them
    together>.
  check_route: |
    weight = sum(instance["{{ mass }}"][stop] for stop in stops)
    if stops and not {{ most - short }} <= weight <= {{ most }}:
        violations.append(f"route {route} carries {weight:g}, not {{ most - short }} to {{ most }}")
    if len(stops) > 3:
        violations.append(f"route {route} has more than three customers")
  generator: |
    """Weights that split hidden full loads, of three orders but for the last."""

    import numpy as np

    MOST, WIDTH = {{ most }}, {{ short + 1 }}
    SPREAD = 120  # in widths. The smaller it is, the more sets of orders make a full load


    def generate(n, rng):
        reach = WIDTH * max(round(SPREAD * min(n / 50, 1) ** 2), 2)
        order, weights = rng.permutation(n) + 1, np.zeros(n + 1, dtype=int)
        groups = [order[first : first + 3] for first in range(0, n, 3)]
        for group in groups:
            share, total = MOST // len(group), MOST - rng.integers(WIDTH)
            while abs(weights[group[-1]] - share) > reach:
                weights[group] = share + rng.integers(-reach, reach + 1, len(group))
                weights[group[-1]] += total - weights[group].sum()
        return {"{{ mass }}": weights, "capacity": 10 * n, "routes": [[0, *g] for g in groups]}

rival_customers:
  bases: [cvrp, ocvrp, acvrp]
  max_random_dead_end_rate: 0.05
  twists: {codes: {shuffle: [1, 2, 3, 4, 5]}}
  attributes:
    relation:
      names: [relation, rivalry_code, contract_tie, pair_status]
      meaning: A code from 1 to 5 for how two customers stand to each other, the same both ways.
      per: pair
  wording: >
    <The fleet is in fact limited|Vehicles are limited after all>: a solution may have at most three
    routes.
    Two customers <are rivals|are competitors> if their {{ relation }} is {{ codes[:2] | min }} or
    {{ codes[:2] | max }}, and then they <may not be on the same route|must be on different routes>.
    <The capacity for demands never binds|The capacity for demands is always enough for all of them
    together>.
  check_route: |
    for place, stop in enumerate(stops):
        codes = instance["{{ relation }}"][stop]
        for earlier in stops[:place]:
            if codes[earlier] in {{ codes[:2] | sort }}:
                violations.append(f"{earlier} and {stop} may not share a route")
  check_solution: |
    if sum(len(route) > 1 for route in routes) > 3:
        violations.append("there are more than three routes")
  generator: |
    """Rivals drawn at random between three hidden routes."""

    import numpy as np

    APART, TOGETHER = {{ codes[:2] | sort }}, {{ codes[2:] | sort }}
    RIVALS = 3.0  # that each customer picks


    def generate(n, rng):
        route = rng.permutation(n) % 3
        keys = np.where(route[:, None] != route, rng.random((n, n)), np.inf)
        picks = np.floor(min(RIVALS, n / 4) + rng.random((n, 1)))
        rivals = (keys.argsort(1).argsort(1) < picks) & (keys < np.inf)
        codes = np.where(rivals | rivals.T, rng.choice(APART, (n, n)), rng.choice(TOGETHER, (n, n)))
        codes = np.triu(codes, 1)
        routes = [[0, *np.flatnonzero(route == each) + 1] for each in range(min(n, 3))]
        return {"{{ relation }}": np.pad(codes + codes.T, (1, 0)), "capacity": 10 * n, "routes": routes}

permitted_legs:
  bases: [tsp, atsp]
  max_random_dead_end_rate: 0.05
  twists: {codes: {shuffle: [1, 2, 3, 4, 5]}}
  attributes:
    permit:
      names: [permit, clearance, leg_status, corridor_code]
      meaning: A code from 1 to 5 for the leg from one node to another, which may differ by direction.
      per: pair
  wording: >
    <The load is oversized|The cargo is hazardous>, so the vehicle may go from one node straight to
    the next only if the {{ permit }} of that leg is {{ codes[:2] | min }} or {{ codes[:2] | max }}.
    That holds for every leg, <the one from node 0 and the way back to it included|also the first
    one and the last, back to node 0>. Few legs are permitted.
  check_route: |
    for previous, node in pairwise([0, *stops, 0]):
        if stops and instance["{{ permit }}"][previous][node] not in {{ codes[:2] | sort }}:
            violations.append(f"the leg from {previous} to {node} is not permitted")
  generator: |
    """The legs of a hidden tour are permitted, and a few others."""

    import numpy as np

    OPEN, CLOSED = {{ codes[:2] | sort }}, {{ codes[2:] | sort }}
    OTHERS = 1.15  # legs out of each node, and as many into it


    def generate(n, rng):
        tour = np.concatenate([[0], rng.permutation(n - 1) + 1])
        permitted = np.zeros((n, n), dtype=bool)
        permitted[tour, np.roll(tour, -1)] = True
        permitted[np.arange(n), rng.permutation(n)] = True
        some = round((OTHERS - 1) * n)
        permitted[rng.permutation(n)[:some], rng.permutation(n)[:some]] = True
        codes = np.where(permitted, rng.choice(OPEN, (n, n)), rng.choice(CLOSED, (n, n)))
        return {"{{ permit }}": codes * (1 - np.eye(n, dtype=int)), "routes": [tour]}

draft_limits:
  bases: [tsp, atsp]
  twists: {waivers: [1, 2], arriving: [true, false], ballast: [0, 0.25, 0.5, 0.75]}
  attributes:
    cargo:
      names: [cargo, tonnage, consignment, discharge]
      meaning: What is unloaded at the port, 0 at node 0.
      per: customer
      unit: load
    draft:
      names: [draft, draught_limit, berth_rating, harbour_limit]
      meaning: The load that the port allows. It means nothing at node 0.
      per: customer
      unit: load
  wording: >
    A <ship|coaster> starts at node 0 with the {{ cargo }} of all other nodes, the ports, aboard, and
    unloads each port's there.
    {% if ballast %}At each port it takes on ballast of {{ (100 * ballast) | int }}% of what it
    unloads, which stays aboard and counts as load.{% endif %}
    It needs <a tug|a pilot> at a port if its load as it {{ "arrives" if arriving else "leaves" }} is
    strictly more than that port's {{ draft }}.
    <The budget allows that at no more than|That may happen at no more than>
    {{ "one port" if waivers == 1 else "two ports" }} of the whole tour. Node 0 has no limit.
  check_route: |
    load, too_shallow = sum(instance["{{ cargo }}"][port] for port in stops), []
    for port in stops:
        after = load - {{ "%g * " % (1 - ballast) if ballast else "" }}instance["{{ cargo }}"][port]
        if exceeds({{ "load" if arriving else "after" }}, instance["{{ draft }}"][port]):
            too_shallow.append(port)
        load = after
    if len(too_shallow) > {{ waivers }}:
        violations.append(f"the load is over the limits of the ports {too_shallow}")
  generator: |
    """Limits that a hidden order of the ports keeps, but for as many as the rule forgives."""

    import numpy as np


    def generate(n, rng):
        cargo = np.concatenate([[0], rng.integers(1, 10, n - 1)])
        order, total = rng.permutation(n - 1) + 1, cargo.sum()
        gone = np.cumsum(cargo[order]){{ " - cargo[order]" if arriving else "" }}
        load = total - {{ 1 - ballast }} * gone
        limits = load + {{ 1 - ballast }} * np.floor(rng.random(n - 1) ** 2 * (gone / 2 + 2))
        for place in rng.permutation(n - 1)[:{{ waivers }}]:
            limits[place] = max(load[-1] + {{ 1 - ballast }} * rng.integers(-1, total // 4 + 1), 0)
        draft = np.zeros(n)
        draft[order] = limits
        return {"{{ cargo }}": cargo, "{{ draft }}": draft, "routes": [[0, *order]]}

spacing:
  bases: [tsp, atsp]
  twists: {gap: [2, 3], free: [1, 2, 3, 4, 5, 6]}
  attributes:
    kit:
      names: [kit, tool_set, instrument, equipment]
      meaning: The kit that the customer's job needs, from 1 to 6, and 0 at node 0.
      per: customer
  wording: >
    A <technician|surveyor> starts at node 0, and <uses|needs> each other node's {{ kit }} there.
    A kit must <be sterilised|cool down> after use, so between two jobs with the same kit there must
    be at least {{ gap }} other jobs.
    Kit {{ free }} <is disposable|is plentiful> and has no such limit, but its jobs count as jobs in
    between.
    Node 0 is no job, all kits are ready at the start, and the rule does not wrap around from the
    last jobs to the first.
  check_route: |
    kits = [instance["{{ kit }}"][stop] for stop in stops]
    for place, kit in enumerate(kits):
        if kit != {{ free }} and kit in kits[max(place - {{ gap }}, 0) : place]:
            violations.append(f"kit {kit:g} is not ready again at {stops[place]}")
  generator: |
    """Kits along a hidden tour, a few of them in use almost as often as the rule allows."""

    import numpy as np


    def generate(n, rng):
        weights = rng.permutation(rng.choice([2.0, 5.0, 20.0]) ** np.arange(6))
        weights[{{ free - 1 }}] = min(weights[{{ free - 1 }}], np.sort(weights)[2])
        kits = []
        for _ in range(n - 1):
            ready = [k for k in range(1, 7) if k == {{ free }} or k not in kits[-{{ gap }}:]]
            bounds = np.cumsum([weights[k - 1] for k in ready])
            kits.append(ready[np.searchsorted(bounds, rng.random() * bounds[-1])])
        order, kit = rng.permutation(n - 1) + 1, np.zeros(n, dtype=int)
        kit[order] = kits
        return {"{{ kit }}": kit, "routes": [[0, *order]]}

minimum_route_size:
  bases: [cvrp, ocvrp, acvrp]
  twists: {line: {shuffle: [1, 2, 3, 4, 5]}}
  attributes:
    ward:
      names: [ward, parish, sector, valley_zone]
      meaning: The customer's zone, from 1 to 5.
      per: customer
    fewest:
      names: [min_stops, least_customers, route_quota, smallest_round]
      meaning: The fewest customers on one route, from 1 to 4.
      per: instance
      unit: count
  wording: >
    <Every route must serve|To share the work fairly, each route has> either {{ fewest }} customers
    or one more than that.
    Each customer belongs to the zone that its {{ ward }} gives, and the zones <form a chain|border
    on each other in a line> in the order {{ line | join(", ") }}, whose two ends are not neighbours.
    The customers of a route must all belong to one zone, or to two neighbouring zones.
    <Orders are light, so the capacity never binds|The capacity is always enough for all demands
    together>.
  check_route: |
    fewest = instance["{{ fewest }}"]
    if stops and not fewest <= len(stops) <= fewest + 1:
        violations.append(f"route {route} has {len(stops)} customers, not {fewest:g} or one more")
    places = [{{ line }}.index(instance["{{ ward }}"][stop]) for stop in stops]
    if stops and max(places) - min(places) > 1:
        violations.append(f"route {route} serves zones that are not neighbours")
  generator: |
    """Zones dealt along hidden routes of the right sizes."""

    import numpy as np

    LINE = np.array({{ line }})


    def generate(n, rng):
        possible = [size for size in (2, 3, 4) if n % size <= n // size] or [1]
        fewest = rng.choice(possible[-2:] if n > 8 else possible)
        count = rng.integers(-(-n // (fewest + 1)), n // fewest + 1)
        groups = np.array_split(rng.permutation(n) + 1, count)
        zone, chances = np.zeros(n + 1, dtype=int), rng.dirichlet([0.7] * 4)
        for group in groups:
            zone[group] = LINE[rng.choice(4, p=chances) + rng.integers(2, size=len(group))]
        routes = [[0, *group] for group in groups]
        return {"{{ ward }}": zone, "{{ fewest }}": fewest, "capacity": 10 * n, "routes": routes}

tight_windows:
  bases: [tsptw]
  max_random_dead_end_rate: 0.25
  twists: {special: [1, 2, 3], factor: [1.5, 2], entering: [true, false]}
  attributes:
    rig:
      names: [rig, fitting, hose_type, attachment]
      meaning: The equipment that the customer needs, from 1 to 3.
      per: customer
    swap:
      names: [changeover, refit_time, swap_time, setup_time]
      meaning: The usual time for changing the equipment.
      per: instance
      unit: distance
  wording: >
    If two consecutive customers differ in their {{ rig }}, the <driver|crew> must change the
    equipment before leaving the first of them.
    That takes {{ swap }}, or {{ factor }} times as long when changing
    {{ "to" if entering else "from" }} {{ rig }} {{ special }}.
    No change is needed after leaving the depot or before returning to it.
    Changes delay all that follows, and the windows and the horizon <still hold|must still be met>.
    The times that the solver passes to a mask leave changes out.
    In a large instance, each window overlaps about ten others.
  check_route: |
    windows, rig = instance["time_windows"], instance["{{ rig }}"]
    time = windows[route[0]][0]
    for previous, node in pairwise([*route, route[0]]):
        if previous in stops and node in stops and rig[previous] != rig[node]:
            time += instance["{{ swap }}"] * ({{ factor }} if rig[{{ "node" if entering else "previous" }}] == {{ special }} else 1)
        time += instance["distance_matrix"][previous][node]
        if exceeds(time, windows[node][1]):
            violations.append(f"with its changes, the route reaches {node} late, at {time:g}")
            break
        time = max(time, windows[node][0]) + instance["service_time"][node]
  generator: |
    """Points in a square of side 100, with windows around the times of a hidden tour."""

    import numpy as np

    REACH = 400  # of a window, on either side
    TINY = 8  # customers, up to which windows are narrower and numbers often tie


    def generate(n, rng):
        points, swap = rng.uniform(0, 100, (n + 1, 2)), rng.integers(2, 7) * 4
        service, rig = rng.integers(0, 3, n + 1) * 4, rng.integers(1, 4, n + 1)
        service[0] = rig[0] = 0
        margins = rng.uniform(0, REACH if n > TINY else rng.choice([40, 120]), (n + 1, 2))
        if n <= TINY and rng.random() < 0.5:
            points, margins = points // 8 * [8, 0], margins // 4 * 4

        tour = np.concatenate([[0], rng.permutation(n) + 1, [0]])
        before, after = rig[tour[:-1]], rig[tour[1:]]
        changes = (before != after) & (before > 0) & (after > 0)
        steps = np.linalg.norm(np.diff(points[tour], axis=0), axis=1) + service[tour[:-1]]
        steps += changes * swap * np.where({{ "after" if entering else "before" }} == {{ special }}, {{ factor }}, 1)
        arrival = np.empty(n + 1)
        arrival[tour[1:]] = np.cumsum(steps)  # the depot's is the way back
        windows = (arrival[:, None] + margins * [-1, 1]).clip(min=0)
        windows[0, 0] = 0
        return {
            "coordinates": points,
            "service_time": service,
            "time_windows": windows,
            "{{ rig }}": rig,
            "{{ swap }}": swap,
            "routes": [tour[:-1]],
        }
