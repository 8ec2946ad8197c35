# Level 3: the mask needs a state of its own. families.py explains the keys.

ride_time:
  bases: [cvrp, cvrpl]
  twists: {factor: [1.5, 1.75, 2, 2.5], own_stop: [true, false], added: [true, false]}
  attributes:
    dwell:
      names: [boarding_time, dwell, kerb_time, halt_time]
      meaning: How long the vehicle stands at the customer.
      per: customer
      unit: distance
      uniform: [0.02, 0.1]
      small: [0, 0.25]
    grace:
      names: [ride_allowance, grace_time, comfort_margin, tolerated_time]
      meaning: The fixed time in the limit on each ride.
      per: instance
      unit: distance
      uniform: [0.3, 0.9]
      small: [0.25, 0.75]
  wording: >
    At each customer a <passenger boards|patient gets on>, takes up no capacity, and rides to the
    depot at the end of the route.
    Travel time equals distance, and the vehicle stands at each customer for its {{ dwell }}.
    A ride <lasts|is timed> from when the vehicle {{ "reaches" if own_stop else "leaves" }} that
    customer until it reaches the depot.
    It <may take at most|must not be longer than>
    {% if added %}{{ grace }} plus {{ factor }} times the direct travel time from that customer to
    the depot.{% else %}{{ factor }} times the direct travel time from that customer to the depot, or
    {{ grace }} if that is more.{% endif %}
  check_route: |
    travel, dwell = instance["distance_matrix"], instance["{{ dwell }}"]
    ride, following = 0.0, route[0]
    for stop in reversed(stops):
        ride += travel[stop][following]
    {% if added %}
        limit = instance["{{ grace }}"] + {{ factor }} * travel[stop][route[0]]
    {% else %}
        limit = max(instance["{{ grace }}"], {{ factor }} * travel[stop][route[0]])
    {% endif %}
        if exceeds(ride{{ " + dwell[stop]" if own_stop else "" }}, limit):
            violations.append(f"the ride from {stop} on route {route} takes over {limit:g}")
        ride, following = ride + dwell[stop], stop

breaks:
  bases: [cvrptw, ocvrptw]
  twists:
    service_counts: [true, false]
    waiting_rests: [true, false]
    inclusive: [true, false]
    later: [0.5, 1, 2]
  attributes:
    stint:
      names: [max_stint, break_due, work_spell, rest_after]
      meaning: The work after which a break is due.
      per: instance
      unit: distance
      uniform: [0.5, 1.0]
      small: [0.25, 1.0]
    pause:
      names: [break_time, rest_length, pause_time, rest_period]
      meaning: How long a route's first break lasts.
      per: instance
      unit: distance
      uniform: [0.05, 0.1]
      small: [0.125, 0.5]
  wording: >
    A driver leaves the depot when that opens, does everything as early as possible, and <keeps a
    tally of|counts> the time spent
    {{ "driving and serving" if service_counts else "driving (not serving)" }}, from 0 on each route.
    If the tally is {{ "at least" if inclusive else "strictly more than" }} {{ stint }} when a
    service ends, the driver takes a break <on the spot|there and then>, even at the last customer,
    and the tally returns to 0.
    {% if later == 1 %}Every break lasts {{ pause }}.{% else %}The first such break of a route lasts
    {{ pause }}, and each later one {{ later }} times that.{% endif %}
    {% if waiting_rests %}Waiting for a window adds nothing to the tally, and one wait of at least
    {{ pause }} returns it to 0 before that service starts, though the wait is not counted as a
    break.{% else %}Waiting for a window neither adds to the tally nor lowers it.{% endif %}
    Breaks delay all that follows, and the windows {{ "" if open_routes else "and the horizon" }}
    <still hold|must still be met>. The times that the solver passes to a mask leave breaks out.
  check_route: |
    windows, travel = instance["time_windows"], instance["distance_matrix"]
    time, tally, pause = windows[route[0]][0], 0.0, instance["{{ pause }}"]
    for previous, stop in pairwise(route):
        time += travel[previous][stop]
        tally += travel[previous][stop]
        if exceeds(time, windows[stop][1]):
            violations.append(f"with its breaks, route {route} reaches {stop} late, at {time:g}")
    {% if waiting_rests %}
        if windows[stop][0] - time >= instance["{{ pause }}"]:
            tally = 0.0
    {% endif %}
        time = max(time, windows[stop][0]) + instance["service_time"][stop]
    {% if service_counts %}
        tally += instance["service_time"][stop]
    {% endif %}
        if tally {{ ">=" if inclusive else ">" }} instance["{{ stint }}"]:
            time, tally = time + pause, 0.0
    {% if later != 1 %}
            pause = {{ later }} * instance["{{ pause }}"]
    {% endif %}
    {% if not open_routes %}
    if exceeds(time + travel[route[-1]][route[0]], windows[route[0]][1]):
        violations.append(f"with its breaks, route {route} is back too late")
    {% endif %}

exposure:
  bases: [cvrp, ocvrp, cvrpl, ocvrptw]
  twists: {relief: [down, up, 3, 5], inclusive: [true, false], surcharge: [0, 1, 2]}
  attributes:
    dose:
      names: [dose, fume_level, dust_score, strain]
      meaning: The points of exposure that serving the customer adds.
      per: customer
      unit: count
      integers: [1, 9]
    airing:
      names: [airing_distance, recovery_leg, long_leg, relief_distance]
      meaning: The length from which a leg lets the crew recover.
      per: instance
      unit: distance
      uniform: [0.25, 0.6]
      small: [0.125, 0.625]
    ceiling:
      names: [max_exposure, safe_level, exposure_cap, health_limit]
      meaning: The most points of exposure that a crew may have.
      per: instance
      unit: count
      integers: [14, 24]
      small: [9, 15]
  wording: >
    A crew starts each route with 0 points of exposure, and <gains|takes on> each customer's
    {{ dose }} when serving it.
    A leg from one customer to the next <is long|counts as long> if its distance is
    {{ "at least" if inclusive else "strictly more than" }} {{ airing }}.
    On a long leg the points
    {% if relief is string %}are halved, rounding {{ relief }} to a whole number.
    {% else %}<fall|drop> by {{ relief }}, but not below 0.{% endif %}
    {% if surcharge %}On any other leg between two customers they rise by {{ surcharge }}.{% endif %}
    The points <may never exceed|must always be at most> {{ ceiling }}.
  check_route: |
    points = 0
    for previous, stop in pairwise(route):
        if instance["distance_matrix"][previous][stop] {{ ">=" if inclusive else ">" }} instance["{{ airing }}"]:
    {% if relief is string %}
            points = {{ "points" if relief == "down" else "(points + 1)" }} // 2
    {% else %}
            points = max(points - {{ relief }}, 0)
    {% endif %}
    {% if surcharge %}
        elif previous != route[0]:
            points += {{ surcharge }}
    {% endif %}
        points += instance["{{ dose }}"][stop]
        if points > instance["{{ ceiling }}"]:
            violations.append(f"route {route} has {points:g} points of exposure at {stop}")

rush_hour:
  bases: [cvrp, ocvrp, cvrpl]
  twists: {slow: [0.25, 0.5, 0.75], late: [1, 1.25, 2], finished: [true, false]}
  attributes:
    begins:
      names: [rush_start, peak_from, jam_begins, congestion_start]
      meaning: When the rush hour begins.
      per: instance
      unit: distance
      uniform: [0.3, 1.0]
      small: [0, 0.75]
    lasts:
      names: [rush_length, peak_duration, jam_lasts, congestion_time]
      meaning: How long the rush hour lasts.
      per: instance
      unit: distance
      uniform: [0.4, 0.8]
      small: [0.25, 0.75]
    handling:
      names: [unloading_time, handling, drop_time, stop_duration]
      meaning: How long unloading takes at the customer.
      per: customer
      unit: distance
      uniform: [0.05, 0.15]
      small: [0, 0.5]
    due:
      names: [deadline, due_time, promised_by, cutoff]
      meaning: The customer's deadline.
      per: customer
      unit: distance
      uniform: [2.2, 3.5]
      small: [1.25, 2.25]
  wording: >
    Every route leaves the depot at time 0, spends each customer's {{ handling }} there, and never
    waits.
    <Speed depends on the time of day|Traffic changes through the day>. Vehicles cover 1 unit of
    distance per unit of time until {{ begins }}, then {{ slow }} per unit of time for a period of
    {{ lasts }}, and {{ late }} per unit of time after that.
    The speed changes at those moments, <even in the middle of a leg|also for a vehicle that is
    under way>.
    {% if finished %}Unloading at each customer must be finished{% else %}The vehicle must reach
    each customer{% endif %} <no later than|at or before> its {{ due }}. The depot has no deadline.
  check_route: |
    begins = instance["{{ begins }}"]
    periods = [(begins, 1.0), (begins + instance["{{ lasts }}"], {{ slow }})]
    time = 0.0
    for previous, stop in pairwise(route):
        left = instance["distance_matrix"][previous][stop]
        for until, speed in periods:
            driven = min(left, max(until - time, 0.0) * speed)
            time, left = time + driven / speed, left - driven
        arrival = time + left{{ " / %g" % late if late != 1 else "" }}
        time = arrival + instance["{{ handling }}"][stop]
        if exceeds({{ "time" if finished else "arrival" }}, instance["{{ due }}"][stop]):
            violations.append(f"route {route} misses the deadline of {stop}")

battery:
  bases: [cvrp, cvrpl]
  twists: {special: [1, 2, 3], boost: [0.25, 0.5], top: [0.75, 1], reserve: [1, 1.25]}
  attributes:
    socket:
      names: [socket_type, power_supply, plug_kind, grid_link]
      meaning: The kind of power supply at the customer, from 1 to 3.
      per: customer
      integers: [1, 3]
    full:
      names: [battery_range, full_charge, pack_range, max_charge]
      meaning: The distance that a full battery lasts.
      per: instance
      unit: distance
      uniform: [2.3, 3.0]
      small: [1.25, 2.25]
  wording: >
    <Vehicles are electric, and start|An electric vehicle starts> each route with a charge of
    {{ full }}. Driving uses as much charge as its distance, and the charge <may never fall below|must
    always be at least> 0.
    At each customer whose {{ socket }} is {{ special }}, the vehicle <gains|recharges by>
    {{ (100 * boost) | int }}% of {{ full }},
    {% if top == 1 %}up to a full battery.{% else %}but charging stops at {{ (100 * top) | int }}% of
    {{ full }}, and a battery that is above that stays as it is.{% endif %}
    <For safety|In case it is called back>, on leaving any customer it must have at least
    {% if reserve != 1 %}{{ reserve }} times{% endif %} the charge needed to drive straight to the
    depot.
  check_route: |
    distance, full = instance["distance_matrix"], instance["{{ full }}"]
    used = 0.0
    for previous, stop in pairwise(route):
        used += distance[previous][stop]
        if exceeds(used, full):
            violations.append(f"route {route} runs out of charge before {stop}")
        if instance["{{ socket }}"][stop] == {{ special }}:
    {% if top == 1 %}
            used = max(used - {{ boost }} * full, 0.0)
    {% else %}
            used = min(used, max(used - {{ boost }} * full, {{ 1 - top }} * full))
    {% endif %}
        if exceeds(used + {{ "%g * " % reserve if reserve != 1 else "" }}distance[stop][route[0]], full):
            violations.append(f"route {route} leaves {stop} with too little charge")

shift_span:
  bases: [cvrptw, ocvrptw, cvrpltw]
  twists: {first: [start, end], last: [start, end], special: [1, 2, 3], share: [0.5, 0.75]}
  attributes:
    job:
      names: [job_type, work_kind, duty_code, task_class]
      meaning: The kind of work at the customer, from 1 to 3.
      per: customer
      integers: [1, 3]
    span:
      names: [max_span, duty_limit, shift_length, longest_duty]
      meaning: The usual limit on a route's time on duty.
      per: instance
      unit: distance
      uniform: [0.8, 1.5]
      small: [0.5, 1.25]
  wording: >
    A route's time on duty runs from the {{ first }} of its first service to the {{ last }} of its
    last service, <waiting included|with any waiting in between>.
    It <may be at most|must not exceed> {{ span }}, or {{ share }} times that if any customer of the
    route has a {{ job }} of {{ special }}.
    <The planner may put off the departure and any service|The departure and the services may be
    later than the earliest possible>, so a route keeps this rule if some timing of it does while
    meeting all windows. The times that the solver passes to a mask are the earliest ones.
  check_route: |
    windows, service = instance["time_windows"], instance["service_time"]
    time, busy, latest_first = windows[route[0]][0], 0.0, math.inf
    for previous, stop in pairwise(route):
        step = service[previous] + instance["distance_matrix"][previous][stop]
        time = max(time + step, windows[stop][0])
        if previous != route[0]:
            busy += step
        latest_first = min(latest_first, windows[stop][1] - busy)
    duty = max(busy, time - latest_first)  # from the first service's start to the last one's
    {% if first == "end" %}
    duty -= service[stops[0]] if stops else 0.0
    {% endif %}
    {% if last == "end" %}
    duty += service[route[-1]]
    {% endif %}
    limit = instance["{{ span }}"]
    if any(instance["{{ job }}"][stop] == {{ special }} for stop in stops):
        limit *= {{ share }}
    if exceeds(duty, limit):
        violations.append(f"route {route} is on duty for at least {duty:g}, over {limit:g}")
