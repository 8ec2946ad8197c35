# Level 2: a quantity derived from the route or the matrix. families.py explains the keys.

districts:
  bases: [cvrp, ocvrp, acvrp, cvrpl, ocvrptw]
  twists: {most: [1, 2], free: [1, 2, 3, 4, 5], returns: [true, false]}
  attributes:
    district:
      names: [district, borough, postal_zone, territory]
      meaning: The customer's district, from 1 to 5.
      per: customer
      integers: [1, 5]
  wording: >
    Customers with the same {{ district }} lie in the same district, which has that number.
    <A route may serve customers in at most|Permits limit each route to> {{ most }}
    {{ "district" if most == 1 else "different districts" }}, not counting district {{ free }},
    which <is open to all|needs no permit>.
    {% if returns %}A route may <leave a district and come back to it|go back and forth between
    districts>.{% else %}<Once a route has gone on to a customer of another district, it may not
    return to the one that it left|A route must serve its customers of one district in one unbroken
    run>, and that holds for district {{ free }} too.{% endif %}
  check_route: |
    districts = [instance["{{ district }}"][stop] for stop in stops]
    if len(set(districts) - { {{- free -}} }) > {{ most }}:
        violations.append(f"route {route} serves too many districts")
    {% if not returns %}
    for place in range(1, len(stops)):
        if districts[place] != districts[place - 1] and districts[place] in districts[:place]:
            violations.append(f"route {route} returns to the district of {stops[place]}")
    {% endif %}

incompatible_goods:
  bases: [cvrp, ocvrp, acvrp, cvrpl, cvrptw, ocvrptw]
  twists: {kinds: {shuffle: [1, 2, 3, 4, 5]}, triple: [true, false]}
  attributes:
    goods:
      names: [goods_type, hazard_class, cargo_kind, commodity]
      meaning: The kind of goods that the customer receives, from 1 to 5.
      per: customer
      integers: [1, 5]
  wording: >
    <Some goods don't mix|Certain goods must be kept apart>, going by each customer's {{ goods }}.
    <One route may not carry both|No route may have goods of both> kinds {{ kinds[0] }} and
    {{ kinds[1] }}, nor both {{ kinds[1] }} and {{ kinds[2] }}.
    {% if triple %}Any two of the kinds {{ kinds[2] }}, {{ kinds[3] }} and {{ kinds[4] }} may share a
    route, but <not all three|never the three together>.{% else %}Kind {{ kinds[3] }} may share a
    route with <at most one other kind|no more than one other kind>.{% endif %}
  check_route: |
    carried = {instance["{{ goods }}"][stop] for stop in stops}
    if {{ kinds[1] }} in carried and ({{ kinds[0] }} in carried or {{ kinds[2] }} in carried):
        violations.append(f"route {route} carries kind {{ kinds[1] }} with {{ kinds[0] }} or {{ kinds[2] }}")
    {% if triple %}
    if all(kind in carried for kind in {{ kinds[2:] }}):
        violations.append(f"route {route} carries all of the kinds {{ kinds[2:] }}")
    {% else %}
    if {{ kinds[3] }} in carried and len(carried) > 2:
        violations.append(f"route {route} carries kind {{ kinds[3] }} with several others")
    {% endif %}

compartments:
  bases: [cvrp, ocvrp, acvrp, cvrpl]
  twists: {tanks: [3, 4], volatile: [1, 2, 3], share: [0.5, 0.75]}
  attributes:
    product:
      names: [product, fuel_grade, liquid, blend]
      meaning: The product that the customer receives, from 1 to 3.
      per: customer
      integers: [1, 3]
    size:
      names: [compartment_size, tank_size, chamber_load, cell_capacity]
      meaning: What one compartment holds.
      per: instance
      unit: load
      integers: [6, 10]
      small: [3, 6]
  wording: >
    A <tanker|vehicle> has {{ tanks }} compartments, each of which holds {{ size }}.
    Each customer's demand is for its {{ product }}, and <a compartment takes only one product on a
    route|different products never share a compartment on a route>.
    Orders of one product may share compartments, and an order may be <split|spread> over several.
    Product {{ volatile }} <expands|foams>, so it may fill a compartment to only
    {{ (100 * share) | int }}%.
    <All of a route's orders are loaded at the depot|There is no refilling on the way>.
  check_route: |
    needed = 0
    for product in (1, 2, 3):
        amount = sum(instance["demand"][s] for s in stops if instance["{{ product }}"][s] == product)
        holds = instance["{{ size }}"] * ({{ share }} if product == {{ volatile }} else 1)
        needed += math.ceil(amount / holds - 1e-9)
    if needed > {{ tanks }}:
        violations.append(f"route {route} needs {needed} compartments, over {{ tanks }}")

lifo:
  bases: [pdcvrp, opdcvrp, apdcvrp]
  alone: true
  twists: {movable: [0, 1], special: [1, 2, 3], role: [never_blocks, never_blocked, outside]}
  attributes:
    packing:
      names: [packaging, crate_type, unit_kind, handling_code]
      meaning: How a pair's goods are packed, from 1 to 3. Only the value at the pickup counts.
      per: customer
      integers: [1, 3]
  wording: >
    Vehicles are loaded <from the rear|through one door>, so a pair's goods are blocked by those of
    every pair that was picked up later and is still aboard.
    {% if movable %}Goods may be delivered only while the goods of at most one pair block them, and
    the order of the rest stays as it was.{% else %}<Goods may be delivered only while nothing blocks
    them|Blocked goods cannot be delivered>.{% endif %}
    <There is an exception for|An exception is made for> goods whose {{ packing }}, read at their
    pickup, is {{ special }}:
    {% if role == "never_blocks" %}they never block others, but can be blocked themselves.
    {% elif role == "never_blocked" %}they are never blocked, but do block others.
    {% else %}they neither block others nor are blocked.{% endif %}
  check_route: |
    packing = instance["{{ packing }}"]
    pickup_of = {delivery: pickup for pickup, delivery in instance["pairs"]}
    aboard = []
    for stop in stops:
        if stop not in pickup_of:
            aboard.append(stop)
        elif pickup_of[stop] in aboard:
            place = aboard.index(pickup_of[stop])
    {% if role == "never_blocked" %}
            blocking = len(aboard) - place - 1
    {% else %}
            blocking = sum(packing[later] != {{ special }} for later in aboard[place + 1 :])
    {% endif %}
            if blocking > {{ movable }}{{ "" if role == "never_blocks" else " and packing[aboard[place]] != %d" % special }}:
                violations.append(f"the goods for {stop} are blocked on route {route}")
            aboard.pop(place)

access_by_weight:
  bases: [cvrp, ocvrp, acvrp, cvrpl, cvrptw]
  twists: {arriving: [true, false], empties: [0, 0.25, 0.5, 0.75], leeway: [1, 1.25, 1.5]}
  attributes:
    bears:
      names: [weight_limit, bridge_rating, access_limit, ramp_limit]
      meaning: The load for which the customer's access road is rated.
      per: customer
      unit: load
      integers: [9, 40]
      small: [4, 16]
  wording: >
    A vehicle leaves the depot with <exactly the demands of its route|the demands of its route's
    customers and nothing else>, and unloads each at its customer.
    {% if empties %}There it takes back <empties|packaging> of {{ (100 * empties) | int }}% of that
    demand, to be carried for the rest of the route.{% endif %}
    The load aboard as it {{ "arrives at" if arriving else "leaves" }} a customer <may be at
    most|must not exceed> {% if leeway != 1 %}{{ leeway }} times {% endif %} that customer's
    {{ bears }}.
  check_route: |
    load = sum(instance["demand"][stop] for stop in stops)
    for stop in stops:
        after = load - {{ "%g * " % (1 - empties) if empties else "" }}instance["demand"][stop]
        if exceeds({{ "load" if arriving else "after" }}, {{ "%g * " % leeway if leeway != 1 else "" }}instance["{{ bears }}"][stop]):
            violations.append(f"route {route} is too heavy for {stop}")
        load = after

route_spread:
  bases: [cvrp, ocvrp, cvrpl, cvrptw]
  look_ahead: true
  twists: {factor: [0.5, 1.5, 2], special: [1, 2, 3], both: [true, false], skipped: [0, 1]}
  attributes:
    setting:
      names: [settlement, density_class, surroundings, region_type]
      meaning: The kind of place in which the customer lies, from 1 to 3.
      per: customer
      integers: [1, 3]
    widest:
      names: [max_spread, cluster_width, route_diameter, reach_limit]
      meaning: The usual limit on the distance between two customers of one route.
      per: instance
      unit: distance
      uniform: [0.4, 0.7]
      small: [0.25, 0.75]
  wording: >
    <Routes must be compact|Each driver keeps to a small area>: any two customers of one route,
    <consecutive or not|wherever they come on it>, are at most {{ widest }} apart by direct distance.
    If {{ "both" if both else "one or both" }} of the two have a {{ setting }} of {{ special }}, the
    limit for them is {{ factor }} times {{ widest }} instead.
    {% if skipped %}The first customer of a route <is left out of this rule|may be at any distance
    from the others>.{% endif %}
  check_route: |
    setting = instance["{{ setting }}"]
    for place, stop in enumerate(stops):
        for earlier in stops[{{ skipped }}:place]:
            limit = instance["{{ widest }}"]
            if setting[earlier] == {{ special }} {{ "and" if both else "or" }} setting[stop] == {{ special }}:
                limit *= {{ factor }}
            if exceeds(instance["distance_matrix"][earlier][stop], limit):
                violations.append(f"{earlier} and {stop} share a route, over {limit:g} apart")

payload_fuel:
  bases: [cvrp, ocvrp, cvrpl]
  twists: {rate: [0.5, 0.75, 1, 1.5], empties: [0, 0.25, 0.5]}
  attributes:
    tank:
      names: [fuel_budget, tank_range, empty_range, energy_limit]
      meaning: The fuel for one route, as the distance that an empty vehicle could drive on it.
      per: instance
      unit: distance
      uniform: [3.3, 4.2]
      small: [1.75, 3.75]
  wording: >
    A vehicle leaves the depot with <exactly the demands of its route|the demands of its route's
    customers and nothing else>, and unloads each at its customer.
    {% if empties %}There it takes back <empties|packaging> of {{ (100 * empties) | int }}% of that
    demand, to be carried for the rest of the route.{% endif %}
    <Load costs fuel|Consumption depends on the load>: a unit of distance takes 1 unit of fuel when
    empty and {{ 1 + rate }} when loaded to capacity, and rises linearly with the load in between.
    A route <may use at most|must not need more than> {{ tank }},
    {{ "up to its last customer" if open_routes else "the way back included" }}.
  check_route: |
    load, fuel = sum(instance["demand"][stop] for stop in stops), 0.0
    for previous, node in pairwise({{ "route" if open_routes else "[*route, route[0]]" }}):
        per_distance = 1 + {{ rate }} * load / instance["capacity"]
        fuel += per_distance * instance["distance_matrix"][previous][node]
        load -= {{ "%g * " % (1 - empties) if empties else "" }}instance["demand"][node]
    if exceeds(fuel, instance["{{ tank }}"]):
        violations.append(f"route {route} needs {fuel:g} of fuel, which is too much")
