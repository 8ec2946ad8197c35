# A reference mask for each family, as templates over the family's twists and names.
# `allow` narrows `ok`, the base's mask of customers. `start` and `update` keep a state.
# `whole` replaces the base's mask, and `table` runs once.

second_capacity:
  allow: |
    sizes = {{ volume }}.clamp(min={{ least }})
    space = (sizes * on_route).sum(1, keepdim=True) + sizes + {{ gap }} * route_stops
    ok = ok & (space {{ "<" if strict else "<=" }} {{ room }})

stop_limit:
  allow: |
    counts = torch.where({{ site }} == {{ slow }}, {{ weight }}, 1)
    ok = ok & ((counts * on_route).sum(1, keepdim=True) + counts <= {{ most }})

urgent_first:
  allow: |
    ok = ok & (({{ urgency }} {{ "<" if high else ">" }} {{ threshold }}) | (route_stops < {{ places }}))

precedence:
  allow: |
    rank = sum(({{ group }} == each) * (i + 1) for i, each in enumerate({{ order[:ranked] }}))
    ok = ok & ((rank == 0) | (rank >= (rank * on_route).amax(1, keepdim=True)))

leg_limit:
  allow: |
    kind = {{ area }}{{ ".gather(1, current_node)" if end == "starts" else "" }}
    limit = {{ longest }} * torch.where(kind == {{ special }}, {{ factor }}, 1)
    ok = ok & (at_depot | (distance_from_current <= limit + 1e-6))

waiting_limit:
  allow: |
    limit = {{ patience }} * torch.where({{ parking }} == {{ special }}, {{ factor }}, 1)
    ok = ok & (at_depot | (window_open - arrival_time <= limit + 1e-6))

districts:
  allow: |
    own = {{ district }}[:, :, None] == torch.arange(1, 6)
    served = (own & on_route[:, :, None]).any(1, keepdim=True)
    ok = ok & (((own | served) & (torch.arange(1, 6) != {{ free }})).sum(2) <= {{ most }})
    {% if not returns %}
    ok = ok & (~(own & served).any(2) | ({{ district }} == {{ district }}.gather(1, current_node)))
    {% endif %}

incompatible_goods:
  allow: |
    own = {{ goods }}[:, :, None] == torch.tensor({{ kinds }})
    carried = own | (own & on_route[:, :, None]).any(1, keepdim=True)
    a, b, c, d, e = carried.unbind(2)
    ok = ok & ~(b & (a | c)) & ~({{ "c & d & e" if triple else "d & (carried.sum(2) > 2)" }})

compartments:
  allow: |
    own = ({{ product }}[:, :, None] == torch.arange(1, 4)) * demands[:, :, None]
    amounts = own + (own * on_route[:, :, None]).sum(1, keepdim=True)
    holds = {{ size }}[:, :, None] * torch.where(torch.arange(1, 4) == {{ volatile }}, {{ share }}, 1)
    ok = ok & ((amounts / holds - 1e-9).ceil().sum(2) <= {{ tanks }})

lifo:
  allow: |
    loaded, exempt = position.gather(1, partner), {{ packing }}.gather(1, partner) == {{ special }}
    blocks = goods_aboard{{ "" if role == "never_blocked" else " & ~exempt" }}
    free = loaded >= (loaded * blocks).topk({{ movable + 1 }}, 1).values[:, -1:]
    ok = ok & (is_pickup | free{{ "" if role == "never_blocks" else " | exempt" }})

access_by_weight:
  allow: |
    given, places = demands * on_route, position.long()
    total = given.sum(1, keepdim=True)
    gone = torch.zeros_like(given).scatter_add(1, places, given).cumsum(1).gather(1, places)
    load = total - {{ 1 - empties }} * (gone{{ " - given" if arriving else "" }})
    spare = ({{ leeway }} * {{ bears }} - load).masked_fill(~on_route, torch.inf).amin(1, keepdim=True)
    there = {{ empties }} * total + {{ 1 if arriving else empties }} * demands
    ok = ok & (demands <= spare + 1e-6) & (there <= {{ leeway }} * {{ bears }} + 1e-6)

route_spread:
  allow: |
    marked = {{ setting }} == {{ special }}
    pairs = marked[:, :, None] {{ "&" if both else "|" }} marked[:, None, :]
    limit = {{ widest }}[:, :, None] * torch.where(pairs, {{ factor }}, 1)
    ok = ok & ~((distance_matrix > limit + 1e-6) & (position > {{ skipped }})[:, :, None]).any(1)

payload_fuel:
  allow: |
    there = route_length + distance_from_current
    length = there{{ "" if open_routes else " + distance_home" }}
    given = demands * on_route
    outward = (given * length_at).sum(1, keepdim=True) + demands * there
    total = given.sum(1, keepdim=True) + demands
    hauled = {{ 1 - empties }} * outward + {{ empties }} * total * length
    ok = ok & (length + {{ rate }} * hauled / capacity <= {{ tank }} + 1e-6)

ride_time:
  start: |
    return {"spare": torch.full_like(route_length, 1e18)}
  update: |
    direct, stay = distance_home.gather(1, current_node), {{ dwell }}.gather(1, current_node)
    {% if added %}
    limit = {{ grace }} + {{ factor }} * direct
    {% else %}
    limit = torch.maximum({{ grace }}, {{ factor }} * direct)
    {% endif %}
    spare = torch.minimum(state["spare"] - last_leg - stay, limit{{ " - stay" if own_stop else "" }})
    return {"spare": spare.masked_fill(at_depot, 1e18)}
  allow: |
    ok = ok & (distance_from_current + {{ dwell }} + distance_home <= state["spare"] + 1e-6)

breaks:
  table: |
    def served(kept, leg, opens, service, stint, pause):
        arrival, tally = kept["clock"] + leg, kept["tally"] + leg
    {% if waiting_rests %}
        tally = tally * (opens - arrival < pause)
    {% endif %}
        tally = tally{{ " + service" if service_counts else "" }}
        rests = tally {{ ">=" if inclusive else ">" }} stint
        length = torch.where(kept["rested"], {{ later }} * pause, pause)
        return torch.maximum(arrival, opens) + service + rests * length, tally * ~rests, rests
  start: |
    return {"clock": current_time, "tally": 0 * current_time, "rested": current_time < -1}
  update: |
    opens, service = window_open.gather(1, current_node), service_time.gather(1, current_node)
    clock, tally, rests = served(state, last_leg, opens, service, {{ stint }}, {{ pause }})
    return {
        "clock": torch.where(at_depot, current_time, clock),
        "tally": tally * ~at_depot,
        "rested": (state["rested"] | rests) & ~at_depot,
    }
  allow: |
    ok = ok & (state["clock"] + distance_from_current <= window_close + 1e-6)
    {% if not open_routes %}
    leaves = served(state, distance_from_current, window_open, service_time, {{ stint }}, {{ pause }})[0]
    ok = ok & (leaves + distance_home <= horizon + 1e-6)
    {% endif %}

exposure:
  table: |
    def after_leg(points, leg, airing, first):
    {% if relief is string %}
        lower = (points / 2).{{ "floor" if relief == "down" else "ceil" }}()
    {% else %}
        lower = (points - {{ relief }}).clamp(min=0)
    {% endif %}
        return torch.where(leg {{ ">=" if inclusive else ">" }} airing, lower, points + {{ surcharge }}) * ~first
  start: |
    return {"points": torch.zeros_like(route_length)}
  update: |
    points = after_leg(state["points"], last_leg, {{ airing }}, route_stops <= 1)
    return {"points": points + {{ dose }}.gather(1, current_node)}
  allow: |
    points = after_leg(state["points"], distance_from_current, {{ airing }}, at_depot)
    ok = ok & (points + {{ dose }} <= {{ ceiling }})

rush_hour:
  table: |
    def arrival(time, leg, begins, lasts):
        for until, speed in [(begins, 1), (begins + lasts, {{ slow }})]:
            driven = torch.minimum(leg, (until - time).clamp(min=0) * speed)
            time, leg = time + driven / speed, leg - driven
        return time + leg / {{ late }}
  start: |
    return {"clock": torch.zeros_like(route_length)}
  update: |
    clock = arrival(state["clock"], last_leg, {{ begins }}, {{ lasts }})
    return {"clock": (clock + {{ handling }}.gather(1, current_node)) * ~at_depot}
  allow: |
    clock = arrival(state["clock"], distance_from_current, {{ begins }}, {{ lasts }})
    ok = ok & (clock{{ " + " ~ handling if finished else "" }} <= {{ due }} + 1e-6)

battery:
  table: |
    def topped_up(charge, socket, full):
        higher = torch.minimum(charge + {{ boost }} * full, {{ top }} * full)
        return torch.where(socket == {{ special }}, torch.maximum(charge, higher), charge)
  start: |
    return {"charge": {{ full }}}
  update: |
    charge = topped_up(state["charge"] - last_leg, {{ socket }}.gather(1, current_node), {{ full }})
    return {"charge": torch.where(at_depot, {{ full }}, charge)}
  allow: |
    charge = state["charge"] - distance_from_current
    enough = topped_up(charge, {{ socket }}, {{ full }}) >= {{ reserve }} * distance_home - 1e-6
    ok = ok & (charge >= -1e-6) & enough

shift_span:
  start: |
    return {"busy": 0 * current_time, "latest": 0 * current_time + 1e18}
  update: |
    busy = state["busy"] + last_leg * (route_stops > 1)
    latest = torch.minimum(state["latest"], window_close.gather(1, current_node) - busy)
    busy = busy + service_time.gather(1, current_node)
    return {"busy": busy * ~at_depot, "latest": latest.masked_fill(at_depot, 1e18)}
  allow: |
    begins = torch.maximum(arrival_time, window_open)
    duty = torch.maximum(state["busy"] + distance_from_current, begins - state["latest"])
    duty = duty{{ " + service_time" if last == "end" else "" }}
    {% if first == "end" %}
    duty = duty - (service_time * (position == 1)).sum(1, keepdim=True)
    {% endif %}
    marked = {{ job }} == {{ special }}
    marked = marked | (marked & on_route).any(1, keepdim=True)
    ok = ok & (at_depot | (duty <= {{ span }} * torch.where(marked, {{ share }}, 1) + 1e-6))

# Backwards in time, ports are jobs with due dates. Moore and Hodgson's rule finds the fewest late.
draft_limits:
  whole: |
    nodes = visited.shape[1]
    amounts = {{ 1 - ballast }} * {{ cargo }}
    due = {{ draft }} - {{ ballast }} * {{ cargo }}.sum(1, keepdim=True){{ "" if arriving else " + amounts" }} + 1e-6
    places, left = (position.long() - 1).clamp(min=0), (amounts * ~visited).sum(1, keepdim=True)
    done = amounts * visited
    through = torch.zeros_like(done).scatter_add(1, places, done).cumsum(1).gather(1, places)
    was_over = (amounts.sum(1, keepdim=True) - through + amounts > due) & (places > 0)
    spare = {{ waivers }} - was_over.sum(1, keepdim=True) - (left > due).long()
    order = due.masked_fill(visited, torch.inf).argsort(1)[:, : max(int((~visited).sum(1).max()), 1)]
    kept = ~visited.gather(1, order)[:, None, :] & (order[:, None, :] != torch.arange(nodes)[:, None])
    sizes, dates = amounts.gather(1, order)[:, None, :] * kept, due.gather(1, order)[:, None, :]
    for turn in range({{ waivers + 1 }}):
        late = (sizes > 0) & (sizes.cumsum(2) > dates)
        any_late, first = late.max(2, keepdim=True)
        spare = spare - any_late[:, :, 0].long()
        if turn < {{ waivers }}:
            largest = (sizes * (torch.arange(order.shape[1]) <= first)).argmax(2, keepdim=True)
            sizes = sizes.scatter(2, largest, 0.0)
    return ~visited & (spare >= 0)

# The kits with the most jobs must start early enough, and the next few places must be filled.
spacing:
  whole: |
    own = {{ kit }}[:, :, None] == torch.arange(1, 7)
    limited, chosen = torch.arange(1, 7) != {{ free }}, torch.eye(6, dtype=torch.bool)
    last = (own * position[:, :, None]).amax(1)
    wait = (last + {{ gap }} - route_stops).clamp(min=0) * (last > 0) * limited
    counts = (own & ~visited[:, :, None]).sum(1)[:, None, :] - chosen.long()
    waits = torch.where(chosen & limited, {{ gap }}, (wait[:, None, :] - 1).clamp(min=0))
    jobs = counts.sum(2, keepdim=True)
    most = (jobs + {{ gap }}) // {{ gap + 1 }}
    head = jobs - (most - 1) * {{ gap + 1 }}
    top = limited & (counts == most) & (counts > 0)
    fine = (~limited | (counts <= most)).all(2) & (~top | (waits < head)).all(2)
    fine = fine & (top.sum(2) <= head[:, :, 0]) & (wait == 0)
    offers = torch.where(limited, counts.clamp(max=1), counts)
    for place in range({{ gap + 1 }}):
        fine = fine & (((offers * (waits <= place)).sum(2) > place) | (jobs[:, :, 0] <= place))
    return ~visited & (own & fine[:, None, :]).any(2)

# Along the chain, each zone's routes take its own customers and a few of the next zone's.
minimum_route_size:
  whole: |
    own = {{ ward }}[:, :, None] == torch.tensor({{ line }})
    chosen = torch.eye(6, 5, dtype=torch.bool)  # a customer of each zone, or the depot
    goes_on = chosen.any(1)
    counts = (own & ~visited[:, :, None]).sum(1)[:, None, :] - chosen.long()
    served = ((own & on_route[:, :, None]).any(1)[:, None, :] | chosen) & goes_on[:, None]
    fewest, held = {{ fewest }}.long(), (route_stops.long() + 1) * goes_on
    least, lent = fewest[:, :, None], torch.arange(9)

    def step(reach, zone, held):
        total = (counts[:, :, zone] + held)[:, :, None] + torch.arange(-8, 9)
        routes = (total + least) // (least + 1)
        fits = total >= routes * least + (held[:, :, None] - least).clamp(min=0)
        fits = fits.unfold(2, 9, 1).flip(2)  # [batch, move, borrowed, lent]
        limit = counts[:, :, zone + 1, None] if zone < 4 else 0
        return (reach[:, :, :, None] & fits).any(2) & (lent <= limit)

    before = (lent == 0).expand(len(own), 6, 9)  # this route is not yet placed
    after = torch.zeros_like(before)
    for zone in range(5):
        suits = served[:, :, zone : zone + 2].sum(2) == served.sum(2)
        after = step(after, zone, 0 * held) | (step(before, zone, held) & suits[:, :, None])
        before = step(before, zone, 0 * held)
    fine = after[:, :, 0] & torch.where(goes_on, route_stops <= fewest, route_stops >= fewest)
    return torch.where(is_depot, fine[:, 5:], ~visited & (own & fine[:, None, :5]).any(2))

# For every subset of the most urgent customers, the latest start at each that still serves the rest.
tight_windows:
  table: |
    URGENT = 7
    BITS = 2 ** torch.arange(URGENT)
    MEMBERS = torch.arange(2**URGENT)[:, None] & BITS > 0
    LAYERS = [(MEMBERS & (MEMBERS.sum(1, keepdim=True) == size)).nonzero().T for size in range(2, URGENT + 1)]

    def change(before, after, usual):
        marked = {{ "after" if entering else "before" }} == {{ special }}
        return usual * ((before != after) & (before > 0) & (after > 0)) * torch.where(marked, {{ factor }}, 1)
  start: |
    return {"clock": current_time}
  update: |
    delay = change({{ rig }}.gather(1, previous_node), {{ rig }}.gather(1, current_node), {{ swap }})
    begins = torch.maximum(state["clock"] + delay + last_leg, window_open.gather(1, current_node))
    return {"clock": begins + service_time.gather(1, current_node)}
  whole: |
    batch, nodes = visited.shape
    waiting, rows = ~(visited | is_depot), torch.arange(batch)[:, None]
    deadline = torch.minimum(window_close, horizon - distance_home - service_time) + 1e-6
    delay = change({{ rig }}.gather(1, current_node), {{ rig }}, {{ swap }})
    begins = torch.maximum(state["clock"] + delay + distance_from_current, window_open)
    k = min(URGENT, nodes - 1)
    urgent = deadline.masked_fill(~waiting, torch.inf).topk(k, 1, largest=False).indices
    steps = duration_matrix.gather(2, urgent[:, None, :].expand(-1, nodes, -1)) + service_time[:, :, None]
    steps = steps + change({{ rig }}[:, :, None], {{ rig }}[rows, urgent][:, None, :], {{ swap }}[:, :, None])
    among = steps[rows, urgent].permute(1, 2, 0).contiguous()
    opens, closes = window_open[rows, urgent].T, deadline[rows, urgent].T
    latest = torch.full((2**k, k, batch), -torch.inf, dtype=closes.dtype)
    latest[BITS[:k], torch.arange(k)] = closes
    for layer in LAYERS[: k - 1]:
        subset, first = layer[:, layer[0] < 2**k]
        time = torch.minimum((latest[subset - BITS[first]] - among[first]).amax(1), closes[first])
        latest[subset, first] = time.masked_fill(time < opens[first], -torch.inf)
    bits = BITS[:k] * waiting[rows, urgent]
    rest = bits.sum(1, keepdim=True) - torch.zeros_like(waiting).long().scatter(1, urgent, bits)
    fine = (rest == 0) | (begins <= (latest[rest, :, rows] - steps).amax(2))
    ends = is_depot & ~waiting.any(1, keepdim=True)
    return ends | (waiting & (begins <= deadline) & fine)

# These three search ahead over the kinds of customer, pruned by linear limits on those left.
fixed_fleet:
  table: |
    {% set moves = truck_moves(truck.sizes, truck.room) %}
    MOVES, WEIGHTS = torch.tensor({{ moves }}), torch.tensor({{ limit_weights(moves) }}).float()
    ENDS, WIDEST = torch.ones(1, len(MOVES), dtype=torch.bool), 24
    {{ LIMITED_SEARCH }}
  whole: |
    own = {{ places }}[:, :, None] == torch.tensor({{ truck.sizes }})
    used, others = ({{ places }} * on_route).sum(1).long(), {{ fleet }} - (visited_nodes == 0).sum(1, keepdim=True)
    counts = torch.cat([(own & ~visited[:, :, None]).sum(1), others.clamp(min=0)], 1).float()
    fine = hopeful(used.clamp(max={{ truck.room }}), counts, 0 * used) & (others >= 0)
    return torch.where(is_depot, fine[:, -1:] & ~at_depot, ~visited & (own & fine[:, None, :-1]).any(2))

rebalancing:
  table: |
    {% set moves = stock_moves(van.changes, van.room) %}
    MOVES, WEIGHTS = torch.tensor({{ moves }}), torch.tensor({{ limit_weights(moves) }}).float()
    ENDS, WIDEST = torch.eye(len(MOVES), dtype=torch.bool), 16
    {{ LIMITED_SEARCH }}
  whole: |
    own = {{ surplus }}[:, :, None] == torch.tensor({{ van.changes }})
    aboard = ({{ initial }}[:, 0] + ({{ surplus }} * visited).sum(1)).long().clamp(0, {{ van.room }})
    end = ({{ initial }}[:, 0] + {{ surplus }}.sum(1)).long().clamp(0, {{ van.room }})
    fine = hopeful(aboard, (own & ~visited[:, :, None]).sum(1).float(), end)
    return ~visited & (own & fine[:, None, :]).any(2)

crew_strain:
  table: |
    {% set moves = window_moves(limits) %}
    MOVES, WEIGHTS = torch.tensor({{ moves }}), torch.tensor({{ limit_weights(moves) }}).float()
    ENDS, WIDEST = torch.ones(1, len(MOVES), dtype=torch.bool), 32
    {{ LIMITED_SEARCH }}
  whole: |
    kind = ({{ lifting }} + 2 * {{ stairs }} + 4 * {{ assembly }}).long()
    own, recent = kind[:, :, None] == torch.arange(8), 0 * kind[:, 0]
    for job in kind.gather(1, visited_nodes[:, -4:]).T:  # no limit looks further back
        recent = MOVES[recent, job].clamp(min=0)
    fine = hopeful(recent, (own & ~visited[:, :, None]).sum(1).float(), 0 * recent)
    return ~visited & fine.gather(1, kind)

# These three list all of a row's solutions before the first move, by a search that branches where
# there is least choice. A row whose search grows too wide gets only the plain rule.
full_loads:
  table: |
    {{ SEARCH }}
    def groupings(mass):
        batch, nodes = mass.shape
        if nodes > LARGEST:
            return unknown(mass)
        sets = torch.combinations(torch.arange(nodes), 3)  # node 0 stands for nobody
        sets = torch.cat([sets, torch.arange(1, nodes)[:, None] * torch.tensor([0, 0, 1])])
        total = sum(mass.short()[:, column] for column in sets.T)
        places, usable = leading((total >= {{ most - short }}) & (total <= {{ most }}))
        row, label, known = exact_covers(sets[places], usable, nodes)
        return packed(row, label, known)
  start: |
    return groupings({{ mass }})
  update: |
    return regrouped(state, previous_node, current_node, visited)
  whole: |
    waiting = ~(visited | is_depot)
    aboard = ({{ mass }} * on_route).sum(1, keepdim=True)
    last = (waiting.sum(1, keepdim=True) == 1) | (route_stops == 2)
    goes_on = (aboard + {{ mass }} <= {{ most }}) & (~last | (aboard + {{ mass }} >= {{ most - short }}))
    plain = torch.where(is_depot, aboard >= {{ most - short }}, waiting & goes_on & (route_stops < 3))
    return plain & by_groups(state, current_node, waiting, is_depot, at_depot)

rival_customers:
  table: |
    {{ SEARCH }}
    def colourings(relation):
        batch, nodes, _ = relation.shape
        if nodes > LARGEST:
            return unknown(relation[:, 0])
        rivals = (relation == {{ codes[0] }}) | (relation == {{ codes[1] }})
        rivals, bits = rivals.byte(), torch.tensor([1, 2, 4], dtype=torch.uint8)
        row, known = torch.arange(batch), torch.ones(batch, dtype=torch.bool)
        barred = torch.zeros(batch, nodes, dtype=torch.uint8)  # a bit for each route
        label, used = barred.clone(), torch.zeros(batch, dtype=torch.long)
        label[:, 0] = 9
        degree = rivals.sum(2).clamp(max=31).byte()
        for _ in range(nodes - 1):
            count = (barred & 1) + (barred >> 1 & 1) + (barred >> 2)
            node = ((count * 32 + degree[row] + 1) * (label == 0)).argmax(1, keepdim=True)
            free = (barred.gather(1, node) & bits == 0) & (torch.arange(3) <= used[:, None])
            parent, colour, known = narrowed(free, row, known)
            row, node, used = row[parent], node[parent], torch.maximum(used[parent], colour + 1)
            barred = barred[parent] | rivals[row, node[:, 0]] * bits[colour, None]
            label = label[parent].scatter(1, node, bits[colour, None])
        return packed(row, label, known)
  start: |
    return colourings({{ relation }})
  update: |
    return regrouped(state, previous_node, current_node, visited)
  whole: |
    waiting = ~(visited | is_depot)
    rivals = ((({{ relation }} == {{ codes[0] }}) | ({{ relation }} == {{ codes[1] }})) & on_route[:, :, None]).any(1)
    ends = ~at_depot & ((visited_nodes == 0).sum(1, keepdim=True) < 3)
    return torch.where(is_depot, ends, waiting & ~rivals) & by_groups(state, current_node, waiting, is_depot, at_depot)

permitted_legs:
  table: |
    {{ SEARCH }}
    def tours(permit):
        batch, nodes, _ = permit.shape
        if nodes > LARGEST:
            return unknown(permit[:, 0])
        legs, usable = leading(((permit == {{ codes[0] }}) | (permit == {{ codes[1] }})).flatten(1))
        ends = torch.stack([legs // nodes + 1, legs % nodes + nodes + 1], 2)
        row, label, known = exact_covers(ends, usable, 2 * nodes + 1)
        following = (legs % nodes)[row[:, None], label[:, 1 : nodes + 1].long()]
        here, whole = torch.zeros_like(following[:, :1]), torch.ones_like(row, dtype=torch.bool)
        for _ in range(nodes - 1):
            here = following.gather(1, here)
            whole = whole & (here[:, 0] != 0)
        return packed(row[whole], following[whole], known)
  start: |
    return tours({{ permit }})
  update: |
    return {**state, "alive": state["alive"] & (at(state, previous_node) == current_node)}
  whole: |
    permitted = ({{ permit }} == {{ codes[0] }}) | ({{ permit }} == {{ codes[1] }})
    plain = ~visited & permitted[torch.arange(len(visited)), current_node[:, 0]]
    plain = plain & (((~visited).sum(1, keepdim=True) > 1) | permitted[:, :, 0])
    votes = torch.zeros_like(position).scatter_add(1, at(state, current_node).long(), state["alive"].to(position.dtype))
    return plain & ((votes > 0) | ~state["known"])

# Level 5. `plain` sets the mask that tests only the next move, and `whole` goes on from it.
wide_windows:
  table: |
    {{ SUBSETS }}
    URGENT = 10
  plain: |
    waiting = ~(visited | is_depot)
    deadline = window_close - {{ share }} * service_time * ({{ terms }} == {{ strict }})
    deadline = torch.minimum(deadline, horizon - distance_home - service_time) + 1e-6
    begins = torch.maximum(arrival_time, window_open)
    plain = waiting & (begins <= deadline)
  whole: |
    # The most urgent customers must fit in some order.
    batch, nodes = visited.shape
    k, rows = min(URGENT, int(waiting.sum(1).max())), torch.arange(batch)[:, None]
    if k == 0:
        return plain
    due, order = deadline.masked_fill(~waiting, torch.inf).sort(dim=1, stable=True)
    urgent, steps = order[:, :k], duration_matrix + service_time[:, :, None]
    onward = steps.gather(2, urgent[:, None, :].expand(-1, nodes, -1))
    among = onward[rows, urgent].permute(1, 2, 0).contiguous()
    latest = latest_starts(among, window_open[rows, urgent].T, due[:, :k].T.contiguous())
    everyone = (waiting[rows, urgent] * 2 ** torch.arange(k)).sum(1)
    first = latest[everyone, :, rows[:, 0]]
    fits = begins <= (first[:, None, :] - onward).amax(2).scatter(1, urgent, first)
    # All who are due by some time must be reached by then, each over its shortest way in.
    others = waiting[:, :, None] & ~torch.eye(nodes, dtype=torch.bool)
    way_in = steps.masked_fill(~others, 1e18).amin(1).gather(1, order) * due.isfinite()
    place = order.argsort(1)
    spare = due - way_in.cumsum(1)
    before = torch.cat([torch.full_like(spare[:, :1], torch.inf), spare.cummin(1).values[:, :-1]], 1)
    after = torch.cat([spare[:, 1:], torch.full_like(spare[:, :1], torch.inf)], 1)
    after = after.flip(1).cummin(1).values.flip(1) + way_in
    return plain & fits & (begins <= torch.minimum(before, after).gather(1, place))

tour_budget:
  table: |
    {{ SUBSETS }}
    EXACT, LARGEST, SHARED_ROUNDS, OWN_ROUNDS = 11, 42, 8, 12

    def spanning_tree(cost):
        """Prim's: the least cost of a tree [rows], and its degrees [rows, nodes]."""
        rows, nodes, _ = cost.shape
        each, parent = torch.arange(rows), torch.zeros(rows, nodes, dtype=torch.long)
        inside = (torch.arange(nodes) == 0).repeat(rows, 1)
        nearest, total = cost[:, 0], 0
        for _ in range(nodes - 1):
            least, node = nearest.masked_fill(inside, torch.inf).min(1)
            inside[each, node], total = True, total + least
            through = cost[each, node]
            closer = (through < nearest) & ~inside
            nearest, parent = torch.where(closer, through, nearest), torch.where(closer, node[:, None], parent)
        degree = (torch.arange(nodes) > 0).to(cost.dtype).repeat(rows, 1)
        return total, degree.scatter_add(1, parent[:, 1:], torch.ones_like(degree[:, 1:]))

    def bounds(among, home, prices):
        """Held and Karp's, on the way through all and home, for each first customer; and its slope."""
        tree, degree = spanning_tree(among + prices[:, :, None] + prices[:, None, :])
        last = (home + prices).min(1, keepdim=True)
        least = tree[:, None] + last.values + prices - 2 * prices.sum(1, keepdim=True)
        return least, degree.scatter_add(1, last.indices, torch.ones_like(last.values)) - 2

    def within_reach(among, home, spare):
        """[rows, k]: the first customers whose bound is within `spare`, for all prices that are tried."""
        prices = torch.zeros_like(home)
        least, _ = bounds(among, home, prices)
        fine, margin = least <= spare, 0.08 * least[:, :1]
        rows = (fine & (spare < 1.4 * least)).any(1).nonzero()[:, 0]
        if len(rows) == 0:
            return fine
        among, home, spare, prices, margin = among[rows], home[rows], spare[rows], prices[rows], margin[rows]
        best, step = least[rows], 0.35 * least[rows, :1] / home.shape[1]
        for _ in range(SHARED_ROUNDS):
            least, slope = bounds(among, home, prices)
            best, first = torch.maximum(best, least), (prices - spare).argmin(1, keepdim=True)
            prices, step = prices + step * slope.scatter_add(1, first, torch.ones_like(step)), 0.8 * step
        # Each doubtful customer then gets prices of its own, which aim just past its spare.
        row, node = ((best <= spare) & (spare < best + margin)).nonzero().T
        prices, drift = prices[row], 0
        for _ in range(OWN_ROUNDS):
            if len(row) == 0:
                break
            least, slope = bounds(among[row], home[row], prices)
            slope = slope.scatter_add(1, node[:, None], torch.ones_like(slope[:, :1]))
            best[row, node] = torch.maximum(best[row, node], least.gather(1, node[:, None])[:, 0])
            aim = spare[row, node, None] + 0.1 * margin[row] - least.gather(1, node[:, None])
            drift = slope + 0.6 * drift
            prices = prices + aim * drift / (drift**2).sum(1, keepdim=True).clamp(min=2)
            open_ = (best[row, node] <= spare[row, node]) & (slope != 0).any(1)
            row, node, prices, drift = row[open_], node[open_], prices[open_], drift[open_]
        fine[rows] = best <= spare
        return fine
  plain: |
    waiting, each = ~visited, torch.arange(len(visited))[:, None]
    dear = torch.where(({{ bank }}[:, :, None] == {{ dear }}) | ({{ bank }}[:, None, :] == {{ dear }}), {{ factor }}, 1)
    cost = distance_matrix + {{ fee }}[:, :, None] * ({{ bank }}[:, :, None] != {{ bank }}[:, None, :]) * dear
    spent = cost[each, visited_nodes[:, :-1], visited_nodes[:, 1:]].sum(1, keepdim=True)
    out = cost[each[:, 0], current_node[:, 0]]
    spare = {{ budget }} + 1e-6 - spent - out
    plain = waiting & (cost[:, :, 0] <= spare)
  whole: |
    for rows, few in last_few(waiting & plain.any(1, keepdim=True), LARGEST if waiting.shape[1] <= 60 else EXACT):
        among, home = cost[rows[:, :, None], few[:, :, None], few[:, None, :]], cost[rows, few, 0]
        if few.shape[1] > EXACT:
            fine = within_reach(among, home, spare[rows, few])
        else:  # as a schedule that must be home at time 0
            never = torch.full_like(home.T, -torch.inf)
            fine = -latest_starts(among.permute(1, 2, 0).contiguous(), never, -home.T.contiguous())[-1].T <= spare[rows, few]
        plain[rows, few] = plain[rows, few] & fine
    return plain

three_stocks:
  table: |
    {{ SUBSETS }}
    EXACT, LARGEST, WIDEST, ROOMS = 14, 32, 400, torch.tensor({{ rooms }})

    def hopeful(changes, row, stock, waiting):
        """For each start, whether a search from it serves all who wait, or grows too wide.

        `changes` is [3, rows, k], `stock` [3, starts], and `waiting` has a bit for each station.
        """
        k, levels = changes.shape[2], int(ROOMS.max()) + 1
        after = torch.arange(levels)[:, None] + changes[:, :, None, :]
        fitting = (((after >= 0) & (after <= ROOMS[:, None, None, None])) * 2 ** torch.arange(k)).sum(3)
        fitting, changes = fitting.flatten(1), changes.flatten(1)
        key, fine = torch.arange(len(row)) * 2**k + waiting, torch.zeros(len(row), dtype=torch.bool)
        for _ in range(k - 1):
            own = row[key >> k]
            first, second, third = fitting.gather(1, own * levels + stock)
            fits, parent, found = key & first & second & third, torch.arange(len(key)), []
            while len(parent):
                lowest = fits & -fits
                found.append(torch.stack([parent, lowest])[:, lowest > 0])
                parent, fits = parent[fits > lowest], (fits - lowest)[fits > lowest]
            parent, bit = torch.cat(found, 1)
            key, order = (key[parent] - bit).sort()
            fresh = key.diff(prepend=key[:1] - 1) > 0
            fine = fine | (torch.bincount(key[fresh] >> k, minlength=len(row)) > WIDEST)
            kept = fresh & ~fine[key >> k]
            key, parent, node = key[kept], parent[order[kept]], bit[order[kept]].double().log2().round().long()
            if len(key) == 0:
                return fine
            stock = stock[:, parent] + changes[:, own[parent] * k + node]
        return fine.index_fill(0, key >> k, True)
  plain: |
    changes = torch.stack([{{ first }}, {{ second }}, {{ third }}]).short()
    rooms = torch.tensor({{ rooms }}, dtype=torch.int16)[:, None, None]
    after = rooms // 2 + (changes * visited).sum(2, keepdim=True).short() + changes
    plain = ~visited & ((after >= 0) & (after <= rooms)).all(0)
  whole: |
    end = rooms // 2 + changes.sum(2, keepdim=True).short()
    # Search from the next station on, and back from the end, whose stocks are known.
    for rows, few in last_few(~visited & plain.any(1, keepdim=True), LARGEST if visited.shape[1] <= 60 else EXACT):
        k, own = few.shape[1], changes[:, rows, few].long()
        for stocks, signed in [(after, own), (end.expand_as(after), -own)] if k > EXACT else []:
            row, place = plain[rows, few].nonzero().T
            if len(row):
                moves = rows[row, 0], few[row, place]
                plain[moves] = hopeful(signed, row, stocks[:, moves[0], moves[1]].long(), 2**k - 1 - 2**place)
    alive = plain.any(1, keepdim=True)
    for rows, few in last_few(~visited & alive, EXACT):
        k, within = few.shape[1], True
        for kind in range(3):
            stock = end[kind, rows[:, 0], 0] - subset_sums(changes[kind, rows, few])
            within = (stock >= 0) & (stock <= int(ROOMS[kind])) & within
        plain[rows, few] = plain[rows, few] & (most_marks(within, k) == k - 1)
    return plain

equal_takings:
  table: |
    {{ SUBSETS }}
    EXACT, TABLE = 17, 4096

    def shifted(ways, by):
        places = torch.arange(ways.shape[1]) - by
        return ways.gather(1, places.clamp(min=0)) * (places >= 0)
  plain: |
    waiting, counts = ~(visited | is_depot), ({{ takings }} + {{ handling }}).long()
    lacking = {{ target }}.long() - (counts * (on_route & ~is_depot)).sum(1, keepdim=True)
    plain = torch.where(is_depot, lacking == 0, waiting & (counts <= lacking))
  start: |
    # For each small sum, how many sets of the waiting customers have it.
    ways = torch.zeros(len(is_depot), TABLE if is_depot.shape[1] > EXACT + 1 else 1, dtype=torch.long)
    ways[:, 0] = 1
    for count in ({{ takings }} + {{ handling }}).long()[:, 1:].T:
        ways = ways + shifted(ways, count[:, None])
    return {"ways": ways}
  update: |
    # Dividing by 1 + x is multiplying by (1 - x)(1 + x^2)(1 + x^4) and so on.
    count = ({{ takings }} + {{ handling }}).long().gather(1, current_node).masked_fill(at_depot, TABLE)
    ways = state["ways"] - shifted(state["ways"], count)
    reach = {{ target }}.long().clamp(max=ways.shape[1] - 1)
    for doubling in range(1, 13):
        rows = (count * 2**doubling <= reach).nonzero()[:, 0]
        ways[rows] = ways[rows] + shifted(ways[rows], count[rows] * 2**doubling)
    return {"ways": ways * (torch.arange(ways.shape[1]) <= reach)}
  whole: |
    # The others must be able to make up what the route then lacks.
    ways, rest, without = state["ways"], lacking - counts, 0
    for times in range(int((rest.clamp(0, TABLE) // counts.clamp(min=1))[:, 1:].max()) + 1):
        place = rest - times * counts
        without = without + (-1) ** times * ways.gather(1, place.clamp(0, ways.shape[1] - 1)) * (place >= 0)
    plain = plain & (is_depot | (without != 0) | (rest >= ways.shape[1]))
    for rows, few in last_few(waiting & plain.any(1, keepdim=True), EXACT):
        total, sums = {{ target }}[rows[:, 0], 0].int(), subset_sums(counts[rows, few].int())
        full = sums == total
        for routes in range(2, int((sums[-1] // total).max()) + 1):
            full = full | (sums == routes * total)
        needed = (sums[all_but_one(few.shape[1])] // total).T
        plain[rows, few] = plain[rows, few] & (most_marks(full, few.shape[1]) == needed)
    return plain

clashing_goods:
  table: |
    {{ SUBSETS }}
    EXACT, WIDEST = 15, 400

    def in_some_ending(points, added, free, lacking, spare):
        """[rows, nodes]: who is among `lacking` that keep the limit. All, if too many may be."""
        rows, nodes = free.shape
        added, order = added.masked_fill(~free, 2000).sort(dim=1, stable=True)
        row, places = torch.arange(rows), torch.arange(nodes)
        points = points[row[:, None, None], order[:, :, None], order[:, None, :]].short()
        running = torch.cat([added, torch.full((rows, 10), 2000.0)], 1).cumsum(1)
        chosen, last = torch.zeros_like(free), torch.full((rows, 1), -1)
        votes, added, spare = torch.zeros(rows, nodes, dtype=torch.int16), added.short(), spare.short()
        for taken in range(int(lacking.max())):
            later = running.gather(1, places + (lacking - taken - 1).clamp(min=0)) - running[:, :nodes]
            fits = (added + later.short().index_select(0, row) <= spare) & (places > last)
            parent, node = (fits & (lacking[row] > taken)).nonzero().T
            wide = torch.bincount(row[parent], minlength=rows) > WIDEST
            votes[wide], kept = 1, ~wide[row[parent]]
            parent, last = parent[kept], node[kept, None]
            row, spare = row[parent], spare[parent] - added[parent[:, None], last]
            added = added.index_select(0, parent) + points[row, last[:, 0]]
            chosen = chosen.index_select(0, parent).scatter(1, last, True)
            done = lacking[row, 0] == taken + 1
            votes.index_add_(0, row[done], chosen[done].short())
        return (votes > 0).gather(1, order.argsort(1))

    def splittable(points, added, lacking, spare, size, limit):
        """[rows, k]: who can be among the `lacking` that end this route, so that the rest form routes."""
        rows, k = added.shape
        inner = torch.zeros(1, rows, dtype=torch.int16)
        for member in range(k):
            inner = torch.cat([inner, inner + subset_sums(points[:, member, :member])])
        members = torch.arange(2**k)[:, None] >> torch.arange(k) & 1
        sizes, good = members.sum(1), inner <= limit
        routes = (sizes == size).nonzero()[:, 0]
        splits = (sizes == 0)[:, None] | (good & (sizes == size)[:, None])
        for whole in range(2 * size, k - lacking + 1, size):  # the lowest member's route first
            sets = (sizes == whole).nonzero()[:, 0, None]
            holds = (sets & routes == routes) & (sets & -sets & routes > 0)
            first = routes[holds.nonzero()[:, 1]].view(len(sets), -1)
            for route in first.T:
                splits[sets[:, 0]] = splits[sets[:, 0]] | (good[route] & splits[sets[:, 0] - route])
        ends = (sizes == lacking).nonzero()[:, 0]
        fine = (inner[ends] + subset_sums(added)[ends] <= spare) & splits[2**k - 1 - ends]
        return fine.T.float() @ members[ends].float() > 0

    def least_with(points, added, free, more):
        """[rows, nodes]: a lower bound on what a customer and `more` others add to the route."""
        others = free[:, None, :] & ~torch.eye(free.shape[1], dtype=torch.bool)
        ranks = torch.arange(min(9, free.shape[1]))
        mildest = points.masked_fill(~others, 1e4).topk(len(ranks), 2, largest=False).values
        share = added + (mildest * (ranks < more[:, :, None] - 1)).sum(2) / 2
        each = (share[:, None, :] + points).masked_fill(~others, 1e4).topk(len(ranks), 2, largest=False)
        return added + (each.values * (ranks < more[:, :, None])).sum(2)
  plain: |
    waiting, here = ~(visited | is_depot), on_route & ~is_depot
    points = ({{ friction }} * ({{ friction }} != {{ harmless }}) + {{ doubled }} * ({{ friction }} == {{ doubled }})).float()
    added = (points * here[:, :, None]).sum(1)
    spare = {{ tolerance }} - (added * here).sum(1, keepdim=True) / 2
    lacking = {{ size }}.long() - here.sum(1, keepdim=True)
    plain = torch.where(is_depot, lacking == 0, waiting & (lacking > 0) & (added <= spare))
  whole: |
    plain = plain & (is_depot | (least_with(points, added, waiting, lacking - 1) <= spare))
    plain = plain & (is_depot | in_some_ending(points, added, waiting & plain, lacking, spare))
    sizes = {{ size }}.long()
    for rows, few in last_few(waiting & (lacking > 0) & plain.any(1, keepdim=True), EXACT):
        kinds = (16 * sizes + lacking)[rows[:, 0], 0]
        for kind in kinds.unique().tolist():
            own, their = rows[kinds == kind], few[kinds == kind]
            among = points[own[:, :, None], their[:, :, None], their[:, None, :]].short()
            fine = splittable(among, added[own, their].short(), kind % 16, spare[own[:, 0], 0], kind // 16, {{ tolerance }}[own[:, 0], 0].short())
            plain[own, their] = plain[own, their] & fine
    return plain
