# Level 4: the mask must reason about the customers left. families.py explains the keys.
# Each generator builds its instance around a solution, so every draw has one.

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
  max_random_dead_end_rate: 0.3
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
    Windows are narrow, and each overlaps those of about a dozen other customers.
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

    REACH = 300  # of a window, on either side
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
