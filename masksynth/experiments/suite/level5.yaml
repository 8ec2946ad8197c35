# Level 5: open masks, which are scored by their dead ends alone. families.py explains the keys.
# Each generator builds its instance around a solution, and draws how tight it is. So a deeper
# look-ahead saves more instances, and the tightest are out of reach. The ranges are calibrated:
# see docs/concepts/suite.md.
wide_windows:
  bases: [tsptw]
  twists: {strict: [1, 2, 3], share: [0.5, 1]}
  attributes:
    terms:
      names: [terms, contract_kind, service_class, access_terms]
      meaning: The customer's kind of contract, from 1 to 3, and 0 at node 0.
      per: customer
  wording: >
    At a customer whose {{ terms }} is {{ strict }}, it is not enough to begin in time:
    {{ "all" if share == 1 else "half" }} of the service must <be done|be over> when the window
    closes.
    <Windows are wide, and yet few orders of visits keep them all|Few orders of visits are in time,
    although the windows are wide>.
    In a large instance each window overlaps from about ten others to nearly all.
  check_route: |
    windows, service = instance["time_windows"], instance["service_time"]
    time = windows[route[0]][0]
    for previous, node in pairwise(route):
        begins = max(time + instance["distance_matrix"][previous][node], windows[node][0])
        due = begins + {{ share }} * service[node]
        if instance["{{ terms }}"][node] == {{ strict }} and exceeds(due, windows[node][1]):
            violations.append(f"the service at {node} begins too late, at {begins:g}")
        time = begins + service[node]
  generator: |
    """Points in a square of side 100, with wide windows around the times of a short hidden tour."""

    import numpy as np

    REACH = 150, 900  # the least and the most, of a window on either side
    NEAREST = 8  # customers, among which the hidden tour picks its next
    TINY = 8  # customers, up to which windows are narrower


    def generate(n, rng):
        points, terms = rng.uniform(0, 100, (n + 1, 2)), rng.integers(1, 4, n + 1)
        service = rng.integers(1, 5, n + 1) * 4
        service[0] = terms[0] = 0
        distance = np.linalg.norm(points[:, None] - points, axis=2)
        tour, waiting = [0], list(range(1, n + 1))
        while waiting:
            waiting.sort(key=distance[tour[-1]].__getitem__)
            tour.append(waiting.pop(rng.integers(min(NEAREST, len(waiting)))))

        after, arrival = [*tour[1:], 0], np.empty(n + 1)
        arrival[after] = np.cumsum(distance[tour, after] + service[tour])  # node 0's is the way back
        reach = np.exp(rng.uniform(*np.log(REACH))) if n > TINY else rng.choice([40, 120])
        windows = (arrival[:, None] + rng.uniform(0, reach, (n + 1, 2)) * [-1, 1]).clip(min=0)
        windows[:, 1] += {{ share }} * service * (terms == {{ strict }})
        windows[0, 0] = 0
        return {
            "coordinates": points,
            "service_time": service,
            "time_windows": windows,
            "{{ terms }}": terms,
            "routes": [tour],
        }

tour_budget:
  bases: [tsp]
  twists: {dear: [1, 2, 3], factor: [1.5, 2, 3]}
  attributes:
    bank:
      names: [river_bank, island, toll_area, canton]
      meaning: The area that the node lies in, from 1 to 3. Node 0 has one too.
      per: customer
    fee:
      names: [crossing_fee, bridge_toll, ferry_charge, border_charge]
      meaning: The usual charge for a leg between two areas, as a distance.
      per: instance
      unit: distance
    budget:
      names: [tour_allowance, mileage_budget, travel_budget, cost_ceiling]
      meaning: The most that the whole tour may cost.
      per: instance
      unit: distance
  wording: >
    A leg costs its distance. If its two ends differ in their {{ bank }}, it also costs {{ fee }},
    or {{ factor }} times that if either end has {{ bank }} {{ dear }}.
    The tour starts at node 0, and <all its legs together|its legs>, the one back to node 0
    included, <may cost at most|must not cost more in all than> {{ budget }}.
    That lies anywhere between the cost of a short tour and that of a random one.
  check_route: |
    area, cost = instance["{{ bank }}"], 0
    for previous, node in pairwise([0, *stops, 0]):
        cost += instance["distance_matrix"][previous][node]
        if area[previous] != area[node]:
            cost += instance["{{ fee }}"] * ({{ factor }} if {{ dear }} in (area[previous], area[node]) else 1)
    if exceeds(cost, instance["{{ budget }}"]):
        violations.append(f"the tour costs {cost:g}, which is over the budget")
  generator: |
    """A budget just above the cost of a hidden tour, which is random at first and then greedy."""

    import numpy as np

    RANDOM = 0, 0.8  # the least and the greatest share of its legs that are random


    def generate(n, rng):
        points, area, fee = rng.uniform(0, 100, (n, 2)), rng.integers(1, 4, n), rng.integers(2, 6) * 4
        dear = (area[:, None] == {{ dear }}) | (area == {{ dear }})
        cost = np.linalg.norm(points[:, None] - points, axis=2)
        cost += fee * (area[:, None] != area) * np.where(dear, {{ factor }}, 1)
        tour, waiting, random_legs = [0], list(range(1, n)), rng.uniform(*RANDOM) * (n - 3)
        while waiting:
            waiting.sort(key=cost[tour[-1]].__getitem__)
            tour.append(waiting.pop(rng.integers(len(waiting)) if len(tour) < random_legs else 0))
        return {
            "coordinates": points,
            "{{ bank }}": area,
            "{{ fee }}": fee,
            "{{ budget }}": cost[tour, np.roll(tour, -1)].sum() + rng.uniform(1, 8),
            "routes": [tour],
        }

three_stocks:
  bases: [tsp, atsp]
  twists: {rooms: [[40, 60, 80], [50, 50, 90], [60, 70, 80], [48, 72, 96], [90, 60, 45]]}
  attributes:
    first:
      names: [kegs, gas_bottles, linen_bags, tote_boxes]
      meaning: How many of the first kind the van takes on at the station, or leaves if negative.
      per: customer
      unit: count
    second:
      names: [crates, water_jugs, towel_packs, dollies]
      meaning: The same for the second kind.
      per: customer
      unit: count
    third:
      names: [trays, drums, mats, sleeves]
      meaning: The same for the third kind.
      per: customer
      unit: count
  wording: >
    A van <evens out|redistributes> three kinds of goods between stations, which are all nodes but
    node 0. At each station its three stocks change by the station's whole {{ first }},
    {{ second }} and {{ third }}, which are 0 at node 0.
    It has room for {{ rooms[0] }}, {{ rooms[1] }} and {{ rooms[2] }} of them, in that order, and
    starts at node 0 with {{ rooms[0] // 2 }}, {{ rooms[1] // 2 }} and {{ rooms[2] // 2 }}.
    After every station each stock <must be|has to be> at least 0 and at most its room.
    Nothing more is asked at the end. About half of the changes are small, and the others very large.
  check_route: |
    for name, room in zip(["{{ first }}", "{{ second }}", "{{ third }}"], {{ rooms }}):
        aboard = room // 2
        for station in stops:
            aboard += instance[name][station]
            if not 0 <= aboard <= room:
                violations.append(f"the van leaves station {station} with {aboard:g} {name}")
                break
  generator: |
    """Changes along a hidden tour on which no stock is ever too large or too small."""

    import numpy as np

    ROOMS = np.array({{ rooms }})
    # Small changes fit almost anywhere, so a search over them grows wide, and yet the large need them.
    SMALL = 0.3, 0.6  # the range of their share of an instance's stations
    TRIES = 2, 16  # the range of its number of draws, of which any other station gets the largest


    def generate(n, rng):
        small, tries = rng.uniform(*SMALL), rng.integers(TRIES[0], TRIES[1] + 1)
        order, aboard, changes = rng.permutation(n - 1) + 1, ROOMS // 2, np.zeros((n, 3), dtype=int)
        for station in order:
            drawn = rng.integers(ROOMS + 1, size=(tries, 3)) - aboard
            largest = drawn[((drawn / ROOMS) ** 2).sum(1).argmax()]
            changes[station] = np.fix(drawn[0] / 4) if rng.random() < small else largest
            aboard = aboard + changes[station]
        first, second, third = changes.T
        return {"{{ first }}": first, "{{ second }}": second, "{{ third }}": third, "routes": [[0, *order]]}

equal_takings:
  bases: [cvrp, ocvrp, acvrp]
  twists: {handling: [1, 2, 3, 5, 10]}
  attributes:
    takings:
      names: [takings, cash_amount, declared_value, banknotes]
      meaning: What is collected from the customer, a whole number, and 0 at node 0.
      per: customer
      unit: count
    target:
      names: [insured_sum, cassette_total, route_target, sealed_amount]
      meaning: What each route must count, a whole number from about 50 to a hundred million.
      per: instance
      unit: count
  wording: >
    <Armoured vans|Couriers> collect money. Each customer counts as its {{ takings }} plus
    {{ handling }} for handling, and the customers of every route must <count|add up to> exactly
    {{ target }}. In a large instance, a route then has about ten customers.
    <The capacity for demands never binds|The capacity for demands is always enough for all of them
    together>.
  check_route: |
    counted = sum(instance["{{ takings }}"][stop] + {{ handling }} for stop in stops)
    if stops and counted != instance["{{ target }}"]:
        violations.append(f"route {route} counts {counted:.0f}, and not the exact amount")
  generator: |
    """Amounts that split the same total over each of some hidden routes."""

    import numpy as np

    TOTALS = 400, 1e8  # the least and the most. The larger it is, the fewer sets add up to it


    def generate(n, rng):
        groups = np.array_split(rng.permutation(n) + 1, min(max(round(n / 10), 2), n))
        total = int(TOTALS[0] * (TOTALS[1] / TOTALS[0]) ** rng.random())
        if n <= 8:
            total = len(groups[0]) * {{ handling + 1 }} + int(rng.integers(45, 60))
        takings = np.zeros(n + 1, dtype=int)
        for group in groups:
            shares, spare = rng.uniform(1, 4, len(group)), total - len(group) * {{ handling + 1 }}
            cuts = np.round(spare * np.cumsum(shares) / shares.sum())
            takings[group] = 1 + np.diff(cuts, prepend=0)
        routes = [[0, *group] for group in groups]
        return {"{{ takings }}": takings, "{{ target }}": total, "capacity": 10 * n, "routes": routes}

clashing_goods:
  bases: [cvrp, ocvrp, acvrp]
  twists: {harmless: [1, 2, 3], doubled: [7, 8, 9]}
  attributes:
    friction:
      names: [friction, cross_odour, handling_clash, interference]
      meaning: How badly two customers' goods go together, from 1 to 9, the same both ways.
      per: pair
    size:
      names: [route_size, orders_a_van, round_length, van_slots]
      meaning: The number of customers on every route, at most 10.
      per: instance
      unit: count
    tolerance:
      names: [tolerance, clash_limit, penalty_cap, most_points]
      meaning: The most points that one route may have.
      per: instance
      unit: count
  wording: >
    Every route <has|serves> exactly {{ size }} customers, which is 5 or 10 if there are 50 in all.
    Each pair of customers on one route, <next to each other or not|wherever they stand on it>,
    gives it as many points as their {{ friction }}, except that a {{ harmless }} gives none and a
    {{ doubled }} gives {{ 2 * doubled }}.
    A route may have at most {{ tolerance }} points, which in many instances is fewer than a random
    route has.
    <The capacity for demands never binds|The capacity for demands is always enough for all of them
    together>.
  check_route: |
    if stops and len(stops) != instance["{{ size }}"]:
        violations.append(f"route {route} has {len(stops)} customers, which is the wrong number")
    clashes = [instance["{{ friction }}"][a][b] for place, a in enumerate(stops) for b in stops[:place]]
    points = sum({ {{ harmless }}: 0, {{ doubled }}: {{ 2 * doubled }}}.get(clash, clash) for clash in clashes)
    if points > instance["{{ tolerance }}"]:
        violations.append(f"route {route} has {points:g} points, which is too many")
  generator: |
    """A limit that hidden routes keep, after swaps that ease the worst of them."""

    import numpy as np

    POINTS = np.arange(10)
    POINTS[[{{ harmless }}, {{ doubled }}]] = 0, {{ 2 * doubled }}
    SWAPS = 3, 40  # the least and the most


    def generate(n, rng):
        sizes = [size for size in (2, 3, 4, 5, 6, 7, 8, 9, 10) if n % size == 0 and size < n]
        size = rng.choice(sizes[-2:] or [n if n <= 10 else 1])
        friction = np.triu(rng.integers(1, 10, (n, n)), 1)
        friction += friction.T
        points, route = POINTS[friction], rng.permutation(n) // size
        for _ in range(int(np.exp(rng.uniform(*np.log(SWAPS))))):
            with_route = points @ (route[:, None] == np.arange(n // size))
            own = with_route[np.arange(n), route]
            totals = np.bincount(route, own) / 2
            # For each two customers, the points of the first's route if they swap.
            after = (totals[route] - own)[:, None] + with_route[:, route].T - points
            useful = (totals[route] == totals.max())[:, None] & (route[:, None] != route)
            worse = np.where(useful, np.maximum(after, after.T), np.inf)
            if worse.min() >= totals.max():
                break
            pair = list(np.unravel_index(worse.argmin(), worse.shape))
            route[pair] = route[pair[::-1]]
        groups = [np.flatnonzero(route == each) for each in range(n // size)]
        return {
            "{{ friction }}": np.pad(friction, (1, 0)),
            "{{ size }}": size,
            "{{ tolerance }}": max(points[np.ix_(group, group)].sum() // 2 for group in groups),
            "capacity": 10 * n,
            "routes": [[0, *group + 1] for group in groups],
        }
