# Level 1: one test on given quantities. families.py explains the keys.
# Constants are counts, codes or ratios, so that a rule means the same in any unit of distance or load.

second_capacity:
  bases: [cvrp, ocvrp, acvrp, cvrpl, cvrptw, ocvrptw]
  second_rule: true
  twists: {gap: [0, 1, 2, 3], least: [3, 4, 5], strict: [true, false]}
  attributes:
    volume:
      names: [volume, bulk, cube, order_size]
      meaning: The size of the customer's order, in units of space.
      per: customer
      unit: count
      integers: [1, 9]
    room:
      names: [hold_space, cargo_room, box_size, van_space]
      meaning: The units of space in one vehicle.
      per: instance
      unit: count
      integers: [25, 40]
      small: [10, 22]
  wording: >
    <Space is limited as well as load|Orders take up space, apart from their demand>.
    An order <takes|occupies> its {{ volume }} in units of space, <but never fewer than|with a
    minimum of> {{ least }}.
    {% if gap %}A divider, which takes {{ gap }} more, <stands|is put> between each order and the
    next.{% endif %}
    The space <used|taken> on one route must be
    {% if strict %}<strictly less than|strictly below>{% else %}<at most|no more than>{% endif %}
    {{ room }}.
  check_route: |
    space = sum(max(instance["{{ volume }}"][stop], {{ least }}) for stop in stops)
    {% if gap %}
    space += {{ gap }} * (len(stops) - 1)
    {% endif %}
    if space {{ ">=" if strict else ">" }} instance["{{ room }}"]:
        violations.append(f"route {route} takes {space:g} units of space, which is too many")

stop_limit:
  bases: [cvrp, ocvrp, acvrp, cvrpl, ocvrptw]
  second_rule: true
  twists: {most: [3, 4, 5], weight: [2, 3], slow: [1, 2, 3]}
  attributes:
    site:
      names: [site_type, premises, building_kind, dock_type]
      meaning: The kind of site, from 1 to 3.
      per: customer
      integers: [1, 3]
  wording: >
    <A route may have at most|No driver makes more than> {{ most }} stops, the depot not counted.
    <Unloading is slow at|It takes long to get into> a customer whose {{ site }} is {{ slow }}, so
    <such a customer|each of these> counts as {{ weight }} stops.
  check_route: |
    counted = sum({{ weight }} if instance["{{ site }}"][stop] == {{ slow }} else 1 for stop in stops)
    if counted > {{ most }}:
        violations.append(f"route {route} counts as {counted} stops, over {{ most }}")

urgent_first:
  bases: [cvrp, ocvrp, acvrp, cvrpl, cvrptw, ocvrptw]
  second_rule: true
  twists: {threshold: [2, 3, 4], high: [true, false], places: [1, 2, 3]}
  attributes:
    urgency:
      names: [urgency, triage_code, priority, service_grade]
      meaning: A code from 1 to 5 for how soon the customer is to be served.
      per: customer
      integers: [1, 5]
  wording: >
    <A customer is urgent if its|Urgent customers are those whose> {{ urgency }} is {{ threshold }}
    or {{ "more" if high else "less" }}.
    <An urgent customer must|Each of them has to> be
    {% if places == 1 %}the first customer{% else %}among the first {{ places }} customers{% endif %}
    <of|on> its route.
  check_route: |
    for stop in stops[{{ places }}:]:
        if instance["{{ urgency }}"][stop] {{ ">=" if high else "<=" }} {{ threshold }}:
            violations.append(f"urgent customer {stop} comes too late on route {route}")

precedence:
  bases: [cvrp, ocvrp, acvrp, cvrpl, cvrptw, ocvrptw]
  second_rule: true
  twists: {order: {shuffle: [1, 2, 3, 4]}, ranked: [3, 4]}
  attributes:
    group:
      names: [customer_class, account_group, loading_class, sequence_class]
      meaning: The customer's class, from 1 to 4.
      per: customer
      integers: [1, 4]
  wording: >
    <Each route serves its customers|On every route, customers are served> class by class, in this
    order of {{ group }}: {{ order[:ranked] | join(", then ") }}.
    <A route need not have every class, and may have several customers of one|Classes may be missing
    from a route, and customers of one class come in any order>.
    {% if ranked == 3 %}Customers of class {{ order[3] }} <may be served at any point|fit in
    anywhere>, but the order still holds among the others.{% endif %}
  check_route: |
    order = {{ order[:ranked] }}
    classes = [instance["{{ group }}"][stop] for stop in stops]
    ranks = [order.index(each) for each in classes if each in order]
    if ranks != sorted(ranks):
        violations.append(f"route {route} serves its classes out of order")

leg_limit:
  bases: [cvrp, ocvrp, cvrpl, cvrptw]
  twists: {end: [starts, ends], factor: [0.5, 1.5, 2], special: [1, 2, 3]}
  attributes:
    area:
      names: [area_type, road_class, terrain, locality]
      meaning: The kind of area around the customer, from 1 to 3.
      per: customer
      integers: [1, 3]
    longest:
      names: [max_leg, longest_hop, hop_limit, leg_cap]
      meaning: The usual limit on the distance from one customer to the next.
      per: instance
      unit: distance
      uniform: [0.3, 0.6]
      small: [0.125, 0.625]
  wording: >
    <The distance from one customer to the next on a route may be at most|No leg between two
    customers may be longer than> {{ longest }}.
    <For a leg that|If a leg> {{ end }} at a customer whose {{ area }} is {{ special }}, the limit is
    {{ factor }} times {{ longest }} instead.
    Legs from and to the depot <have no such limit|are exempt>.
  check_route: |
    for previous, stop in pairwise(stops):
        limit = instance["{{ longest }}"]
        if instance["{{ area }}"][{{ "previous" if end == "starts" else "stop" }}] == {{ special }}:
            limit *= {{ factor }}
        if exceeds(instance["distance_matrix"][previous][stop], limit):
            violations.append(f"the leg from {previous} to {stop} is longer than {limit:g}")

waiting_limit:
  bases: [cvrptw, ocvrptw, cvrpltw]
  twists: {factor: [0.25, 0.5, 2, 3], special: [1, 2, 3]}
  attributes:
    parking:
      names: [parking_type, kerb_zone, yard_kind, street_class]
      meaning: The kind of parking at the customer, from 1 to 3.
      per: customer
      integers: [1, 3]
    patience:
      names: [max_wait, idle_limit, longest_wait, standing_limit]
      meaning: The usual limit on the wait for one window to open.
      per: instance
      unit: distance
      uniform: [0.1, 0.4]
      small: [0, 0.25]
  wording: >
    A vehicle leaves the depot when that opens, starts each service as early as it can, and drives
    on at once.
    <It may wait at most|It must not wait longer than> {{ patience }} for a customer's window to
    open, <or|and the limit is> {{ factor }} times that where the customer's {{ parking }} is
    {{ special }}.
    <The first customer of a route is exempt|At the first customer of a route it may wait for any
    time>.
  check_route: |
    windows = instance["time_windows"]
    time = windows[route[0]][0]
    for previous, stop in pairwise(route):
        time += instance["distance_matrix"][previous][stop]
        limit = instance["{{ patience }}"]
        if instance["{{ parking }}"][stop] == {{ special }}:
            limit *= {{ factor }}
        if previous != route[0] and exceeds(windows[stop][0], time + limit):
            violations.append(f"route {route} waits longer than {limit:g} at {stop}")
        time = max(time, windows[stop][0]) + instance["service_time"][stop]
